package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// beneathRules finds what the role's restricted datasets read.
func (a *access) beneathRules() map[*entry]bool {
	marked := map[*entry]bool{}
	for e := range a.rules {
		markBeneath(e, marked)
	}
	return marked
}

// bypasses returns a test of whether a table may show, unrestricted, rows that the role restricts
// under another name. A wildcard does not grant such a table.
func (a *access) bypasses(role api.Role, beneathRules map[*entry]bool) func(*entry) bool {
	if !hasRules(role) {
		return func(*entry) bool { return false }
	}
	isCopy, sharesFile := a.copies(beneathRules), a.sharingFiles(beneathRules)
	var bypasses func(e *entry, seen map[*entry]bool) bool
	bypasses = func(e *entry, seen map[*entry]bool) bool {
		if a.rules[e] != nil || seen[e] {
			return false
		}
		if e.Indirect || beneathRules[e] || sharesFile(e) || isCopy(e) {
			return true
		}
		seen[e] = true
		for _, read := range readsOf(e) {
			if read == e && e.beneath.Indirect || bypasses(read, seen) {
				return true
			}
		}
		return false
	}
	return func(e *entry) bool { return bypasses(e, map[*entry]bool{}) }
}

func hasRules(role api.Role) bool {
	return len(role.Hide)+len(role.Mask)+len(role.Rows)+len(role.Columns) > 0
}

// original is a restricted table, as far as its copies can be told by it. All names are in lower case.
type original struct {
	*entry
	columns, ruled []string
}

// copies returns a test of whether a table looks like a copy of one that the role restricts.
func (a *access) copies(beneathRules map[*entry]bool) func(*entry) bool {
	byColumn := map[string][]*original{}
	var unread []*entry
	for _, e := range a.outline {
		if a.rules[e] == nil && !beneathRules[e] {
			continue
		}
		if e.Failure != nil {
			unread = append(unread, e)
		}
		o := &original{entry: e, columns: e.ownColumns()}
		o.ruled = lists.Filter(o.columns, func(column string) bool { return a.rules[e] == nil || a.isRuled(e, column) })
		for _, column := range o.columns {
			byColumn[column] = append(byColumn[column], o)
		}
	}
	return func(e *entry) bool {
		columns, shared := e.ownColumns(), map[*original]int{}
		for _, column := range columns {
			for _, o := range byColumn[column] {
				shared[o]++
			}
		}
		for o, count := range shared {
			if o.isCopiedIn(e, columns, count) {
				return true
			}
		}
		// Until a restricted file has been read, any table may be its copy. If it cannot be, only the names are left to go by.
		return slices.ContainsFunc(unread, func(o *entry) bool { return passing(o.Failure) && e.Failure == nil || isNamedAfter(e, o) })
	}
}

const (
	// mostOf is the share of its columns that a copy still has after some migrations.
	mostOf = 0.75
	// byChance is how many names any two tables may share, such as id and name.
	byChance = 2
)

// isCopiedIn takes a table with some columns, of which a number are the original's too.
func (o *original) isCopiedIn(e *entry, columns []string, shared int) bool {
	if shared == len(o.columns) {
		return shared > byChance || shared == len(columns) || isNamedAfter(e, o.entry)
	}
	hasRuled := slices.ContainsFunc(o.ruled, func(column string) bool { return slices.Contains(columns, column) })
	isExtract := shared == len(columns) && isNamedAfter(e, o.entry)
	return isExtract || hasRuled && float64(shared) >= mostOf*float64(len(o.columns))
}

func isNamedAfter(e, original *entry) bool {
	return strings.Contains(strings.ToLower(e.Name), strings.ToLower(original.Name))
}

// ownColumns names, in lower case, those of the stored table that has an entry's name.
func (e *entry) ownColumns() []string {
	return lists.Map(cmp.Or(e.beneath, e.Table).columnNames(), strings.ToLower)
}

// isRuled reports whether a column, in lower case, is one that a table's rule hides, masks or filters by.
func (a *access) isRuled(e *entry, column string) bool {
	r := a.rules[e]
	is := func(name string) bool { return strings.EqualFold(name, column) }
	if r.allowed != nil && !slices.ContainsFunc(r.allowed, is) || slices.ContainsFunc(r.columns, func(c columnRule) bool { return is(c.column) }) {
		return true
	}
	return len(r.filters) > 0 && slices.ContainsFunc(a.source.namesIn(strings.Join(r.filters, " ")), is)
}

func markBeneath(e *entry, marked map[*entry]bool) {
	for _, read := range readsOf(e) {
		if !marked[read] {
			marked[read] = true
			markBeneath(read, marked)
		}
	}
}

// readsOf gives what a dataset reads. For one whose SQL is refused, that is every table that it mentions.
func readsOf(e *entry) []*entry {
	if e.dataset == nil {
		return nil
	}
	reads, _ := e.reads() // defining the dataset reports the mistake
	return reads
}

// LeftOutOfWildcard names the tables that * would grant the view's role, if they could not lead round its rules. It is for the operator.
func (v *View) LeftOutOfWildcard() []string { return v.access.bypassing }
