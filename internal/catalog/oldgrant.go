package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// oldGrant is a grant as the records and pins of the first release have it. Two grants may share its hash, which does not
// tell where one list of values ends and the next begins. So that never admits a reader by itself.
type oldGrant struct {
	hash string
	// hasEmptyList says that not even the SQL in a record tells this grant from all others.
	hasEmptyList bool
}

const oldHashBytes = 12

func (made replacement) oldGrant(rules []any) oldGrant {
	inner := sha256.New()
	for _, read := range made.reads {
		fmt.Fprintf(inner, "%q %q ", read, read.Grant.asOld().hash)
	}
	fmt.Fprintf(inner, "%#v", slices.DeleteFunc(slices.Clone(made.values), func(value any) bool { return value == made.key }))
	sum := sha256.Sum256(fmt.Appendf(nil, "%x %q", inner.Sum(nil), rules))
	return oldGrant{hash: hex.EncodeToString(sum[:oldHashBytes]), hasEmptyList: slices.Contains(made.values, nil)}
}

func (g Grant) asOld() oldGrant {
	if g.old == nil {
		return oldGrant{}
	}
	return g.old()
}

// MayHaveBeen reports whether a stored hash is of the old kind, and is the one that this grant would have had.
func (g Grant) MayHaveBeen(stored string) bool {
	return len(stored) == hex.EncodedLen(oldHashBytes) && stored == g.asOld().hash
}

// Is reports whether a stored hash, of either kind, may be this grant's. It is not for authorising.
func (g Grant) Is(stored string) bool { return stored == g.Hash || g.MayHaveBeen(stored) }

// MayHaveSent reports whether a query, as an old record has it, has lists of the lengths that t's definition has. That tells
// apart the grants that share an old hash, unless one has an empty list. Such a one is taken only for the query's own maker.
func (v *View) MayHaveSent(t *Table, sent string, isMaker bool) bool {
	alone, err := v.standalone(t.asWritten, noRows, 0)
	if err != nil || t.Grant.asOld().hasEmptyList && !isMaker {
		return false
	}
	return strings.Contains(v.listLengths(sent), v.listLengths(alone.SQL()))
}

// listLengths spells how many parameters stand in each run of them, as in ,1,3, for $1 and IN ($2, $3, $4).
func (v *View) listLengths(sql string) string {
	text, spelled, length := v.scan(sql), ",", 0
	for i := range text.Tokens {
		if !text.Is(i, "$", "?") {
			continue
		}
		length++
		next := i + 1
		if text.Is(i, "$") {
			next++ // past its number
		}
		if !text.Is(next, ",") || !text.Is(next+1, "$", "?") {
			spelled, length = spelled+strconv.Itoa(length)+",", 0
		}
	}
	return spelled
}
