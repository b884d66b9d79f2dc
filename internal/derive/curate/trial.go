package curate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/query"
	"github.com/rowseal/rowseal/internal/knowledge/proposal"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

// trial tries a value under a run's grant, and stores nothing.
type trial struct {
	*caller.Run
	queries *query.Maker
	proposal.Offer
	// source is the name of the one that the caller has chosen, or empty.
	source string
	// isNew is false of a proposal that is tried again.
	isNew bool
	// isPinnedByOthers, if it is set, is true of an example whose value is that of another grant.
	isPinnedByOthers func(api.Example) bool

	value json.RawMessage
	proposal.Trial
	// doubts are what the data has against it. It can be proposed all the same.
	doubts []string
}

func (t *trial) try(ctx context.Context, value json.RawMessage, reason string) (err error) {
	t.value, err = proposal.Normal(t.Offer, value, reason)
	if err != nil {
		return err
	}
	t.Trial.Grant = t.Run.Grant()
	switch t.Kind {
	case api.ProposedConvention:
		c := proposal.As[api.Convention](t.value)
		t.source, c.Source = cmp.Or(t.source, c.Source), ""
		t.value = jsontext.Of(c)
		err = t.onFirstSource(func(source *catalog.Source) error { return t.convention(ctx, source, c) })
	case api.ProposedExample:
		e := proposal.As[api.Example](t.value)
		t.source, e.Source = cmp.Or(t.source, e.Source), ""
		t.value = jsontext.Of(e)
		err = t.onFirstSource(func(source *catalog.Source) error { return t.example(ctx, source, e) })
	case api.ProposedFile:
		err = t.file(ctx, proposal.As[api.TableSettings](t.value))
	default:
		err = t.term()
	}
	for _, doubt := range t.doubts {
		t.Outcome += " In doubt: " + doubt + "."
	}
	return err
}

// candidates returns the chosen source, or else all.
func (t *trial) candidates() ([]*catalog.Source, error) {
	if sources := t.Run.Sources(); t.source == "" && sources != nil {
		return sources, nil
	}
	source, err := t.FindSource(t.source)
	return []*catalog.Source{source}, err
}

// onFirstSource goes on to the next one for as long as a table is missing.
func (t *trial) onFirstSource(try func(*catalog.Source) error) error {
	sources, err := t.candidates()
	if err != nil {
		return err
	}
	for _, source := range sources {
		t.Trial.Sources = []string{source.ID}
		err = try(source)
		if err == nil || fault.From(err).Code != fault.TableNotAllowed {
			break
		}
	}
	return err
}

func (t *trial) term() error {
	sources, err := t.candidates()
	if err == nil {
		t.Trial.Sources = lists.Map(sources, func(s *catalog.Source) string { return s.ID })
	}
	return err
}

// ask runs a query, and notes the doubts on it.
func (t *trial) ask(ctx context.Context, source *catalog.Source, request query.Request) (*derive.Product, error) {
	request.Source = source.Name
	run := t.Trying(source)
	q, err := t.queries.Review(ctx, run, request)
	if err != nil {
		return nil, err
	}
	result, err := t.queries.Produce(ctx, run, q)
	if err != nil {
		return nil, err
	}
	for _, w := range result.Warnings {
		isMeant := t.Kind == api.ProposedConvention && w.Code == fault.NullTrap // a row fails a convention that is NULL for it
		if w.Doubt && !isMeant {
			t.doubts = lists.Union(t.doubts, w.Message)
		}
	}
	return result, nil
}

func sql(text string) query.Request { return query.Request{SQLRequest: api.SQLRequest{SQL: text}} }

// convention has the caller's own guard review the condition first, so that no message tells of what is hidden.
func (t *trial) convention(ctx context.Context, source *catalog.Source, c api.Convention) error {
	if failure := catalog.CheckConvention(t.Offer.Name, c); failure != nil {
		return fault.New(fault.InvalidArgument, "%s", failure.Message).WithHint("%s", failure.Hint)
	}
	unchecked := source.WithoutConventions()
	view, err := t.Catalog.ViewOf(ctx, unchecked, t.Grantee(), c.Table)
	if err != nil {
		return err
	}
	own := view.Spelled(c.Table)
	if own == nil {
		return fault.New(fault.TableNotAllowed, "there is no table %.100q that you may query", c.Table).WithHint("Name it as list_tables does.")
	}
	if c.Avoid {
		return nil
	}
	from := "SELECT count(*) FROM " + view.Quoted(own)
	meeting, err := t.ask(ctx, unchecked, sql(from+" WHERE "+c.Require+"\n"))
	if err != nil {
		return err
	}
	held, err := t.Catalog.ViewOf(ctx, source.HeldTo(t.Offer.Name, c), t.Grantee(), c.Table)
	if err != nil {
		return err
	}
	if defined := held.Conventions(ctx, held.Spelled(c.Table)); defined == nil || defined[0].IsWithheld {
		return fault.New(fault.InvalidArgument, "the condition cannot be checked under your grant").
			WithHint("Write one condition, with texts in single quotes. It may read no masked column, and look only into tables that you have whole.")
	}
	all, err := t.ask(ctx, unchecked, sql(from))
	if err != nil {
		return err
	}
	met, rows := countIn(meeting), countIn(all)
	t.Outcome = fmt.Sprintf("%d of the %d rows of %s fail it.", rows-met, rows, c.Table)
	if met == 0 && rows > 0 {
		t.doubts = append(t.doubts, "no row meets it, so every query of the table would be doubted")
	}
	return nil
}

func countIn(result *derive.Product) int64 {
	count, _ := strconv.ParseInt(table.Text(result.Rows.Row(0)[0]), 10, 64) // it is a count
	return count
}

func (t *trial) example(ctx context.Context, source *catalog.Source, e api.Example) error {
	result, err := t.ask(ctx, source, sql(e.SQL))
	if err != nil {
		return err
	}
	t.Outcome = fmt.Sprintf("It runs. Rows: %d.", result.Rows.Len())
	isOneValue := result.Rows.Len() == 1 && len(result.Columns) == 1
	switch {
	case e.Value == "" || t.isPinnedByOthers != nil && t.isPinnedByOthers(e):
		return nil
	case !isOneValue:
		return fault.New(fault.CheckFailed, "the example pins one value, and its query gives %d rows of %d columns", result.Rows.Len(), len(result.Columns)).
			WithHint("Select one value, or pin none.")
	case !table.RoundsTo(table.Text(result.Rows.Row(0)[0]), e.Value):
		return fault.New(fault.CheckFailed, "the example pins the value %s, and its query gives %.200s", e.Value, table.Text(result.Rows.Row(0)[0])).
			WithHint("Find out whether the data or the query has changed. If the new value is right, pin that.")
	default:
		return nil
	}
}

func (t *trial) file(ctx context.Context, settings api.TableSettings) error {
	source, err := t.FileSource(t.source)
	if err != nil {
		return err
	}
	files, isPattern, err := t.Catalog.FindFiles(ctx, source, t.Grantee(), t.Offer.Name)
	if err != nil {
		return err
	}
	if isPattern || settings.Pattern != "" {
		return fault.New(fault.InvalidArgument, "a pattern would make a new table, which only the operator may do").WithHint("Propose the settings for one file.")
	}
	sheet, err := files[0].Sheet(settings.Sheet)
	if err != nil {
		return err
	}
	t.Tables, err = source.TablesOf(ctx, files[0], sheet)
	if err != nil {
		return err
	}
	settings.Sheet = sheet.Name
	if t.isNew {
		settings = source.OverLearnt(t.Tables[0], settings)
	}
	t.Offer.Name, t.value, t.Trial.Sources = files[0].Name, jsontext.Of(settings), []string{source.ID}
	result, err := t.ask(ctx, source, query.Request{Reading: &api.FileRequest{Path: t.Offer.Name, AsTable: &settings}})
	if err != nil {
		return err
	}
	names := lists.Map(result.Columns, func(c api.Column) string { return c.Name })
	t.Outcome = fmt.Sprintf("The table %s then has %d rows of %.500s.", t.Tables[0], result.Rows.Len(), strings.Join(names, ", "))
	if len(t.Tables) > 1 {
		t.Outcome += " These may then be gone: " + strings.Join(t.Tables[1:], ", ") + "."
	}
	return nil
}

func (t *trial) metric(ctx context.Context, source *catalog.Source, id string, m api.Metric) error {
	source = source.WithoutConventions()
	view, err := t.Catalog.ViewOf(ctx, source, t.Grantee(), m.Table)
	if err != nil {
		return err
	}
	from := m.Table
	if own := view.Spelled(m.Table); own != nil {
		from = view.Quoted(own)
	}
	result, err := t.ask(ctx, source, sql("SELECT metric('"+id+"') FROM "+from))
	if err == nil && (result.Rows.Len() == 0 || result.Rows.Row(0)[0] == nil) {
		t.doubts = append(t.doubts, "it has no value over the whole of "+m.Table)
	}
	return err
}
