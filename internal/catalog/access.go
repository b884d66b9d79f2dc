package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
)

// access is a role, or the operator's lack of one, laid over a snapshot. Its principals share it.
type access struct {
	*snapshot
	role  string
	rules map[*entry]*rule
	// granted is in the order of the outline. byName has the same, by [engine.Table.String].
	granted []*entry
	byName  map[string]*entry
	// outlined gives each granted entry as far as it is known without a definition.
	outlined map[*entry]*Table
	// unlisted are the names under tables that match nothing here, and strays the rules that do not.
	unlisted []string
	strays   []stray
	// bypassing names the tables that a wildcard leaves out.
	bypassing []string
	// hiddenLabels has the enums whose labels the role may not know, and hiddenTypes names those that a query may not.
	hiddenLabels map[string]bool
	hiddenTypes  []string
	// fileGrant is nil for the operator.
	fileGrant *fileGrant
}

// stray is a rule that names no table of this source.
type stray struct {
	written  string
	isColumn bool
}

// local takes the source off a name in a role. here is false if it is another source's.
func (s *Source) local(written string) (name string, here bool) {
	source, name, prefixed := strings.Cut(written, ":")
	if _, known := s.options.Sources[source]; !prefixed || !known {
		return written, true
	}
	return name, source == s.Name
}

// operatorAccess has every table, but for those of a platform that no role names.
func (snap *snapshot) operatorAccess() *access {
	named := map[*entry]bool{}
	for _, role := range snap.source.options.Roles {
		for _, written := range role.Tables {
			if name, here := snap.source.local(written); here {
				named[snap.find(name)] = true
			}
		}
	}
	a := &access{snapshot: snap}
	a.grant(func(e *entry) bool { return !e.platform || named[e] })
	return a
}

func (snap *snapshot) accessOf(role string) *access {
	once, _ := snap.roles.LoadOrStore(role, sync.OnceValue(func() *access { return snap.newAccess(role) }))
	return once.(func() *access)()
}

func (snap *snapshot) newAccess(name string) *access {
	a := &access{snapshot: snap, role: name, rules: map[*entry]*rule{}}
	role := snap.source.options.Roles[name]
	a.readRules(role)
	named, wildcard := map[*entry]bool{}, false
	for _, written := range role.Tables {
		name, here := snap.source.local(written)
		switch {
		case !here:
		case name == "*":
			wildcard = true
		case snap.find(name) == nil:
			a.unlisted = append(a.unlisted, written)
		default:
			for _, e := range snap.bySpelling[name] {
				named[e] = true
			}
		}
	}
	if !wildcard && role.Files == nil {
		// A rule for a listed table that has gone is no slip of the pen, and that table is not granted under another name.
		a.strays = slices.DeleteFunc(a.strays, func(s stray) bool { return slices.ContainsFunc(a.unlisted, s.isFor) })
	}
	beneathRules := a.beneathRules()
	bypasses := a.bypasses(role, beneathRules)
	a.fileGrant = a.newFileGrant(role, beneathRules, bypasses)
	listed := maps.Clone(named)
	for _, e := range a.outline {
		switch isReached := wildcard && !a.needsNaming(e) || a.hasFilesOf(e); {
		case !isReached || named[e] || e.platform || a.isFamily(e):
		case bypasses(e):
			a.bypassing = append(a.bypassing, e.String())
		default:
			named[e] = true
		}
	}
	a.findHiddenLabels(beneathRules)
	a.coverSharedLabels()
	for _, e := range lists.Filter(a.outline, a.isFamily) {
		named[e] = a.hasMembersOf(e, listed) || a.hasMembersOf(e, named) && !bypasses(e)
	}
	a.grant(func(e *entry) bool {
		isOutside := func(other string) bool { return snap.accessOf(other).outlined[e] == nil }
		return named[e] && !slices.ContainsFunc(role.Within, isOutside)
	})
	a.hiddenTypes = a.unseenEnums()
	return a
}

func (a *access) grant(grants func(*entry) bool) {
	a.byName, a.outlined = map[string]*entry{}, map[*entry]*Table{}
	for _, e := range a.outline {
		if grants(e) {
			a.granted = append(a.granted, e)
			a.byName[e.String()] = e
			a.outlined[e] = a.sketchOf(e)
		}
	}
}

// sketchOf gives an entry as far as it is known without a definition.
func (a *access) sketchOf(e *entry) *Table {
	if e.Failure != nil {
		return a.failed(e, e.Failure)
	}
	if e.dataset != nil {
		t := *e.Table
		t.pending = true
		return &t
	}
	if a.rules[e] == nil {
		return e.Table
	}
	r, err := a.restrictionOf(e, e.Table)
	if err != nil {
		return a.failed(e, err)
	}
	t := r.apply(e.Table, a.source.Driver.TextType)
	t.pending = true
	return t
}

// failed takes a table out of use, rather than show it without its definition.
func (a *access) failed(e *entry, err error) *Table {
	t := &Table{Table: e.Table.Table, Failure: fault.From(err), IsDeferred: e.IsDeferred}
	t.Columns = nil
	if passing(t.Failure) { // its file is being loaded, or the cache is full
		return t
	}
	if t.Failure == e.Failure && a.mayReadFilesOf(e) {
		report := e.origin.Report
		report.Place.Source = a.source.NameInCalls()
		t.Failure = new(*t.Failure).WithHint("%s", report.HintOfFailure(t.Failure))
		return t
	}
	if t.Failure != e.Failure && t.Failure.Code != fault.UnreadableFile {
		t.Failure = misconfigured("the table "+t.String(), t.Failure)
	}
	if a.rules != nil { // the reason may quote a file, or name what is hidden
		t.Cause = t.Failure
		t.Failure = fault.New(t.Cause.Code, "the table %s cannot be used", t).WithHint(askTheOperator)
	}
	return t
}

func misconfigured(subject string, cause *fault.Error) *fault.Error {
	wrong := invalid("%s cannot be used as it is configured: %s", subject, cause.Message)
	wrong.Hint, wrong.AvailableColumns = cause.Hint, cause.AvailableColumns
	return wrong
}

// isFor reports whether the rule is one for the table with a name.
func (s stray) isFor(table string) bool {
	if s.isColumn {
		return strings.HasPrefix(s.written, table+".")
	}
	return s.written == table
}

// placeRules refuses the role unless each stray rule is another source's. Otherwise its table has been
// mistyped or renamed, and may be granted without it.
func (a *access) placeRules(ctx context.Context) error {
	for _, s := range a.strays {
		elsewhere, err := a.source.hasElsewhere(ctx, s)
		if err != nil {
			return fault.New(fault.From(err).Code, "a rule of the role %s may be for another source, which cannot be reached", a.role).
				WithHint("The operator can write SOURCE: before each name in the role, and then no source waits for another.")
		}
		if !elsewhere {
			a.source.options.Progress("The role " + a.role + " names " + s.written + ", which matches nothing. " + a.nearestTable(s.written))
			return invalid("the role %s has a rule for a table that does not exist, so it is given nothing", a.role).
				WithHint("The operator sees which in the log. Names are spelled as the source has them; SOURCE: before one keeps it to that source.")
		}
	}
	return nil
}

func (snap *snapshot) nearestTable(written string) string {
	known := lists.Map(snap.outline, (*entry).String)
	name, _ := snap.source.local(written)
	stem, _, _ := strings.Cut(name, ".")
	return cmp.Or(suggest.Question(suggest.Nearest(name, known)), suggest.Question(suggest.Nearest(stem, known)))
}

// hasElsewhere reports whether another source has the table of a name. It waits for one only if it must.
func (s *Source) hasElsewhere(ctx context.Context, name stray) (bool, error) {
	if local, _ := s.local(name.written); local != name.written {
		return false, nil
	}
	has := func(other *Source, r *reading) bool {
		return len(other.snapshotOf(r).targets(name.written, name.isColumn)) > 0
	}
	var unopened []*Source
	for _, other := range s.catalog.Sources {
		r := other.connection.peek()
		if r != nil && r.lacks(other.wantedBy(name)) {
			r = nil
		}
		switch {
		case other.Name == s.Name:
		case slices.ContainsFunc(slices.Concat(other.spec.Tables, sorted(other.datasets())), name.isFor), r != nil && has(other, r):
			return true, nil
		case r == nil && other.spec.Tables == nil:
			unopened = append(unopened, other)
		}
	}
	type answer struct {
		found bool
		err   error
	}
	answers := make(chan answer, len(unopened))
	for _, other := range unopened {
		go func() {
			r, err := other.readingOf(ctx, name)
			answers <- answer{err == nil && has(other, r), err}
		}()
	}
	var failure error
	for range unopened {
		a := <-answers
		if a.found {
			return true, nil
		}
		if a.err != nil {
			failure = a.err
		}
	}
	return false, failure
}

func (s *Source) wantedBy(rule stray) ingest.Want {
	return ingest.Want{Tables: s.tablesMeantBy(rule.written)}
}

// readingOf returns one that has the table of a rule, if the source does.
func (s *Source) readingOf(ctx context.Context, rule stray) (*reading, error) {
	if s.spec.isDataFiles() {
		return s.connection.loadOnly(ctx, s.wantedBy(rule))
	}
	return s.connection.lastGood(ctx)
}

// unmatched says which of the tables and columns that the view's role allows do not exist.
func (v *View) unmatched(ctx context.Context) (mistakes []*fault.Error) {
	const hint = "%sSpell it as the source does, or take it out. The rest of the role holds."
	for _, written := range v.access.unlisted {
		if elsewhere, err := v.Source.hasElsewhere(ctx, stray{written: written}); !elsewhere && err == nil {
			mistakes = append(mistakes, invalid("the role %s lists the table %s, which does not exist", v.access.role, written).
				WithHint(hint, v.nearestTable(written)))
		}
	}
	for _, e := range v.access.granted {
		if v.access.rules[e] == nil || v.access.rules[e].allowed == nil {
			continue
		}
		whole, err := v.operator.define(ctx, e, nil)
		if err != nil || whole.Failure != nil {
			continue
		}
		for _, column := range v.access.rules[e].allowed {
			if !whole.hasColumn(column) {
				near := suggest.Question(suggest.Nearest(column, whole.columnNames()))
				mistakes = append(mistakes, invalid("the role %s lists the column %s.%s, which does not exist", v.access.role, e, column).WithHint(hint, near))
			}
		}
	}
	return mistakes
}
