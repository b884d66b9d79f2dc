package catalog

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

// A basis is what the terms of a table's filters gave when a query read it. It is stored as words: the word "exact",
// and then for each term its number, a colon and the digest of its rows. The rows of a term that may grow are pinned
// in the store under that digest, each as a short hash.
const exactWord = "exact"

const (
	// mostTermRows bounds what a filter's subquery may give, and mostPinnedRows what is kept to tell that it has only grown.
	mostTermRows, mostPinnedRows = 1_000_000, 100_000
	termBytes                    = 256 << 20
)

// term is a [rowfilter.Term] that can be run.
type term struct {
	rows    *guard.Definition
	mayGrow bool
	// known has its rows, where they cannot change.
	known atomic.Pointer[rowSet]
}

// rowSet has a hash of each of some rows, in order.
type rowSet []uint64

func rowSetOf(rows *table.Table) rowSet {
	set := make(rowSet, rows.Len())
	var spelled []byte
	for i := range set {
		spelled = spelled[:0]
		for _, value := range rows.Row(i) {
			if value != nil {
				spelled = strconv.AppendQuote(spelled, table.Text(value))
			}
			spelled = append(spelled, ',')
		}
		sum := sha256.Sum256(spelled)
		set[i] = binary.BigEndian.Uint64(sum[:])
	}
	slices.Sort(set)
	return set
}

func (s rowSet) encoded() string {
	packed, _ := binary.Append(nil, binary.BigEndian, []uint64(s)) // numbers cannot fail
	return base64.StdEncoding.EncodeToString(packed)
}

func decodeRowSet(encoded string) rowSet {
	packed, _ := base64.StdEncoding.DecodeString(encoded) // what is damaged does not match its digest
	set := make(rowSet, len(packed)/8)
	_, _ = binary.Decode(packed, binary.BigEndian, []uint64(set))
	return set
}

func (s rowSet) digest() string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(s.encoded()))) }

func (s rowSet) has(row uint64) bool {
	_, found := slices.BinarySearch(s, row)
	return found
}

func pinOf(digest string) string { return "filter " + digest }

// fetch runs a definition by itself, in a turn that the caller holds. Its error quotes nothing of the engine's.
func (v *View) fetch(ctx context.Context, t *Table, rows *guard.Definition) (*table.Table, error) {
	query, err := v.standalone(rows, "", mostTermRows)
	if err != nil {
		return nil, err
	}
	result, err := engine.Run(ctx, v.engine, query, engine.Limits{Timeout: v.source.options.Timeout, MaxBytes: termBytes})
	switch {
	case v.isOutdated(ctx, query, err):
		return nil, outdated()
	case err != nil && passing(err):
		return nil, err
	case err != nil:
		v.source.connection.suspect()
		return nil, justChanged(t)
	case result.Truncated:
		return nil, invalid("the table %s cannot be used, since its filter goes by more than %d rows of another", t, mostTermRows).
			WithHint("The operator can join the two in a view, and filter on a column of that.")
	default:
		return result.Table, nil
	}
}

// state returns the rows of each of a table's terms as they are now.
func (v *View) state(ctx context.Context, t *Table) (sets []rowSet, _ error) {
	for _, term := range t.terms {
		if known := term.known.Load(); known != nil {
			sets = append(sets, *known)
			continue
		}
		rows, err := v.fetch(ctx, t, term.rows)
		if err != nil {
			return nil, err
		}
		set := rowSetOf(rows)
		if term.mayGrow {
			set = slices.Compact(set)
		}
		if !t.moves {
			term.known.Store(&set)
		}
		sets = append(sets, set)
	}
	return sets, nil
}

// Bases has a basis for each of a query's tables that needs one, by the table's name.
type Bases map[string]string

// RunRecorded is [View.Run] for a result that will be kept. The terms are read before and after it, since they may change meanwhile.
// The bases are nil only if the query did not run.
func (v *View) RunRecorded(ctx context.Context, query *guard.Query, limits engine.Limits) (*engine.Result, Bases, error) {
	bases := Bases{}
	if err := v.record(ctx, query, bases); err != nil {
		return nil, nil, err
	}
	result, err := v.Run(ctx, query, limits)
	if err != nil {
		return nil, bases, err
	}
	return result, bases, v.record(ctx, query, bases)
}

func (v *View) record(ctx context.Context, query *guard.Query, bases Bases) error {
	for _, t := range v.Reads(query) {
		if t.terms == nil && t.excess == nil {
			continue
		}
		sets, err := v.state(ctx, t)
		if err != nil {
			return err
		}
		words := lists.Union(strings.Fields(bases[t.String()]), exactWord)
		for i, set := range sets {
			digest := set.digest()
			words = lists.Union(words, fmt.Sprint(i, ":", digest))
			if err := v.pin(ctx, t.terms[i], set, digest); err != nil {
				return err
			}
		}
		bases[t.String()] = strings.Join(words, " ")
	}
	return nil
}

func (v *View) pin(ctx context.Context, term *term, set rowSet, digest string) error {
	if _, done := v.pinned.Load(digest); done || !term.mayGrow || len(set) > mostPinnedRows {
		return nil
	}
	if _, err := v.source.options.Pin(ctx, pinOf(digest), set.encoded()); err != nil {
		return errors.Join(errStore, err)
	}
	v.pinned.Store(digest, true)
	return nil
}

// Standing is what the terms of a table's filters give at one moment. It is not safe for concurrent use.
type Standing struct {
	view  *View
	table *Table
	sets  []rowSet
	// verdicts has those on the bases that it has been asked about.
	verdicts map[string]bool
}

// StandingOf reads the terms of one of the view's tables.
func (v *View) StandingOf(ctx context.Context, t *Table) (*Standing, error) {
	s := &Standing{view: v, table: t, verdicts: map[string]bool{}}
	if t.terms == nil {
		return s, nil
	}
	return s, v.source.Queue.Do(ctx, v.principal, 0, func(ctx context.Context) (err error) {
		s.sets, err = v.state(ctx, t)
		return err
	})
}

// Covers reports whether the table's filters still let through every row that they did under a basis.
func (s *Standing) Covers(ctx context.Context, basis string) (covers bool, err error) {
	if verdict, known := s.verdicts[basis]; known {
		return verdict, nil
	}
	if basis == "" {
		covers, err = s.coversUnrecorded(ctx)
	} else {
		covers, err = s.coversWords(ctx, strings.Fields(basis)[1:])
	}
	if err == nil {
		s.verdicts[basis] = covers
	}
	return covers, err
}

func (s *Standing) coversWords(ctx context.Context, words []string) (bool, error) {
	recorded := map[int]bool{}
	for _, word := range words {
		number, digest, _ := strings.Cut(word, ":")
		i, err := strconv.Atoi(number)
		if err != nil || i >= len(s.sets) {
			return false, nil
		}
		recorded[i] = true
		if covers, err := s.hasAllOf(ctx, i, digest); !covers {
			return false, err
		}
	}
	return len(recorded) == len(s.sets), nil
}

// hasAllOf reports whether a term gives the rows with a digest or, if it may grow, those and more.
func (s *Standing) hasAllOf(ctx context.Context, term int, digest string) (bool, error) {
	now := s.sets[term]
	if now.digest() == digest {
		return true, nil
	}
	if !s.table.terms[term].mayGrow {
		return false, nil
	}
	pinned, err := s.view.source.options.Pinned(ctx, pinOf(digest))
	then := decodeRowSet(pinned)
	return err == nil && then.digest() == digest && lists.Every(then, now.has), err
}

// coversUnrecorded is for a result that has no basis. If it needs one, an earlier release made it, which compared
// attributes by the engine's own rules. It stays open only if those let no row through that an exact match does not.
func (s *Standing) coversUnrecorded(ctx context.Context) (covers bool, _ error) {
	if s.table.terms != nil || s.table.excess == nil {
		return s.table.terms == nil, nil
	}
	err := s.view.source.Queue.Do(ctx, s.view.principal, 0, func(ctx context.Context) error {
		for _, excess := range s.table.excess {
			if rows, err := s.view.fetch(ctx, s.table, excess); err != nil || rows.Len() > 0 {
				return err
			}
		}
		covers = true
		return nil
	})
	return covers, err
}
