package cite

import (
	"path"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/report/format"
)

// The most bytes that a report's attached files may have together.
const mostAttached = 20 << 20

// Fill gives each citation its value, and writes the notes on the sources.
func (r *Report) Fill(sources map[string]*Source) {
	r.Sources = sources
	attached := int64(0)
	for i := range r.Citations {
		c := &r.Citations[i]
		if c.Given {
			continue
		}
		if problem := c.fill(sources[c.Ref]); problem != nil {
			r.Refuse(problem, c.Span())
		}
		if c.File != "" {
			attached += sources[c.Ref].Size
		}
		if c.File != "" && attached > mostAttached {
			r.Refuse(fault.New(fault.InputTooLarge, "a report's files may have %d MB together", mostAttached>>20).WithHint("Attach a smaller file."), c.Span())
		}
		if i > 0 && r.runTogether(&r.Citations[i-1], c) {
			r.Refuse(fault.New(fault.UnsupportedNumber, "two citations run together into one number").WithHint("Put a space between them."), c.Span())
		}
	}
	for _, ref := range r.Refs() {
		r.noteDoubts(sources[ref])
		r.annotate(sources[ref])
		r.noteCounted(sources[ref])
	}
}

func (r *Report) runTogether(first, second *Citation) bool {
	isFigure := func(c *Citation) bool { return c.Given || format.IsNumber(c.Value) }
	return isFigure(first) && isFigure(second) && strings.Trim(r.Markdown[first.End:second.Start], ".,*_`") == ""
}

var pictureTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml"}

func (c *Citation) fill(source *Source) (problem *fault.Error) {
	root := source.Root()
	switch {
	case slices.Contains(pictureTypes, source.MediaType):
		c.Picture = true
		return nil
	case root == nil && source.Kind == api.KindFile && c.Path == "":
		c.File, c.Text = path.Base(source.Name), path.Base(source.Name)
		return nil
	case root == nil:
		return fault.New(fault.InvalidArgument, "%s is neither a value, a table, a picture nor a file", c.Ref).
			WithHint("Cite the result of a query or a step, or one of its outputs.")
	}
	found := root.Find(c.Path)
	if found == nil {
		return c.missing(root)
	}
	if found.child != nil {
		c.Table, problem = found.GridOf(c.Format, EmbeddedRows)
		c.Node = found
		return problem
	}
	c.Parsed, problem = format.Parse(c.Format)
	if problem != nil {
		return problem
	}
	text, fits := found.Formatted(c.Parsed)
	if !fits && found.Text != Null {
		what := "a number"
		if c.Parsed.Date != "" {
			what = "a date"
		}
		return fault.New(fault.InvalidArgument, "#%s of %s is not %s, so it takes no such format", c.Path, c.Ref, what).
			WithHint("Leave out the | and what follows it.")
	}
	if c.Parsed.IsSign() && (text == "" || found.Text == Null) {
		return fault.New(fault.InvalidArgument, "#%s of %s is %s, and sign: has no word for that", c.Path, c.Ref, found.Text).
			WithHint("Give a third word for zero, as in sign:rose/fell/held. A NULL has no sign.")
	}
	c.Node, c.Value, c.Text, c.Labels = found, found.Text, text, found.Parent.Labels()
	return nil
}

// missing says why a path leads nowhere.
func (c *Citation) missing(root *Node) *fault.Error {
	problem := fault.New(fault.InvalidArgument, "%s has nothing at #%.100s", c.Ref, c.Path)
	paths := root.examples()
	rows := "Rows count from 0."
	if key := c.Path[:max(strings.LastIndexByte(c.Path, '.'), 0)]; strings.Contains(key, "=") && root.IsList() {
		switch having := root.rowsWith(key); len(having) {
		case 0:
			return problem.WithHint("No row has %s. %sSpell each value as the result does, and put one with a dot or a comma in double quotes.",
				key, root.nearestKeys(key))
		case 1:
			rows = "That row has no such column."
		default:
			return problem.WithHint("%d rows have %s. Add more columns to the key, parted by commas.", len(having), key)
		}
	}
	return problem.WithHint("%s%s It has: #%s.", suggest.Question(suggest.Nearest(c.Path, paths)), rows, strings.Join(paths, ", #"))
}
