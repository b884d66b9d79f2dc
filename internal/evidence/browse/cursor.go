package browse

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
)

// A position in the store would tell a principal how much others have stored. So it gets a cursor in its place: the
// position, shuffled under the store's key by a Feistel network, with one more bit set. That still fits a JSON number.
const (
	halfBits = 26
	halfMask = 1<<halfBits - 1
	isCursor = 1 << (2 * halfBits)
	rounds   = 8
)

// cursors turns positions into cursors, and back. Without a key, each is the position itself.
type cursors struct{ key []byte }

func cursorsFor(ctx context.Context, c *caller.Call) (cursors, error) {
	if c.Principal == "" {
		return cursors{}, nil
	}
	key, err := c.Store.MaskKey(ctx)
	return cursors{[]byte(key)}, err
}

func (c cursors) mix(round int, half int64) int64 {
	mac := hmac.New(sha256.New, c.key)
	fmt.Fprint(mac, "cursor ", round, half)
	return int64(binary.BigEndian.Uint32(mac.Sum(nil)) & halfMask)
}

func (c cursors) of(position int64) int64 {
	if c.key == nil {
		return position
	}
	left, right := position>>halfBits, position&halfMask
	for round := range rounds {
		left, right = right, left^c.mix(round, right)
	}
	return isCursor | left<<halfBits | right
}

// position takes zero for the start of a list.
func (c cursors) position(cursor int64) (int64, error) {
	switch {
	case cursor == 0:
		return math.MaxInt64, nil
	case c.key == nil:
		return cursor, nil
	case cursor>>(2*halfBits) != 1:
		return 0, fault.New(fault.InvalidArgument, "before must be the next of an earlier page")
	}
	left, right := cursor>>halfBits&halfMask, cursor&halfMask
	for round := rounds - 1; round >= 0; round-- {
		left, right = right^c.mix(round, left), left
	}
	return left<<halfBits | right, nil
}
