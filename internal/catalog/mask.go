package catalog

import (
	"fmt"

	"github.com/rowseal/rowseal/internal/engine"
)

// keyName is the parameter that holds the key of the hash mask.
const keyName = "rowseal_mask_key"

// masks writes each mask over a text. NULL stays NULL. The hash is cut to 128 bits, so that it cannot be extended.
var masks = map[string]func(spelling engine.Spelling, text string) string{
	"redact": func(_ engine.Spelling, text string) string {
		return "CASE WHEN " + text + " IS NOT NULL THEN '***' END"
	},
	"last4": func(s engine.Spelling, text string) string { return fmt.Sprintf(s.Last4, text) },
	"hash":  func(s engine.Spelling, text string) string { return fmt.Sprintf(s.Hash, ":"+keyName, text) },
}

// masked writes a column under one of the masks.
func masked(spelling engine.Spelling, mask, column string) string {
	return masks[mask](spelling, fmt.Sprintf(spelling.AsText, column))
}
