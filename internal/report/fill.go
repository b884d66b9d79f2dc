package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/suggest"
)

// embeddedRows is how many rows of a table a report shows.
const embeddedRows = 50

// Fill gives each citation its value from sources, which has all of [Report.Refs], and writes the notes.
func (r *Report) Fill(sources map[string]*Source) error {
	roots := map[string]*node{}
	for i := range r.Citations {
		c := &r.Citations[i]
		if roots[c.Ref] == nil {
			roots[c.Ref] = sources[c.Ref].root()
		}
		if err := c.fill(sources[c.Ref], roots[c.Ref]); err != nil {
			return err.At(r.Markdown, c.Start, c.End)
		}
		if before := r.Citations[max(i-1, 0)]; i > 0 && isNumber(before.Value) && isNumber(c.Value) && strings.Trim(r.Markdown[before.End:c.Start], ".,*_`") == "" {
			return fault.New(fault.UnsupportedNumber, "two citations run together into one number").At(r.Markdown, c.Start, c.End).WithHint("Put a space between them.")
		}
	}
	for _, ref := range r.Refs() {
		r.noteDoubts(sources[ref])
		r.annotate(sources[ref])
	}
	return nil
}

func (c *Citation) fill(source *Source, root *node) *fault.Error {
	c.Picture = slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml"}, source.MediaType)
	if c.Picture {
		return nil
	}
	if root == nil {
		return fault.New(fault.InvalidArgument, "%s is neither a value, a table nor a picture", c.Ref).WithHint("Cite the result of a query or a step, or one of its charts.")
	}
	found, holder := root.find(c.Path, root)
	if found == nil {
		paths := root.examples()
		return fault.New(fault.InvalidArgument, "%s has nothing at #%.100s", c.Ref, c.Path).
			WithHint("%sRows count from 0. It has: #%s.", suggest.Question(suggest.Nearest(c.Path, paths)), strings.Join(paths, ", #"))
	}
	format, err := parseFormat(c.Format)
	switch {
	case err != nil:
		return err
	case found.child != nil:
		c.Table = found.grid(format)
		return nil
	case c.Format != "" && !found.number && !isNumber(found.text):
		if found.text != null {
			return fault.New(fault.InvalidArgument, "#%s of %s is not a number, so it takes no format", c.Path, c.Ref).WithHint("Leave out the | and what follows it.")
		}
		c.Format = ""
	}
	c.Value, c.Text, c.Labels = found.text, format.apply(found, c.Format != ""), holder.labels()
	return nil
}

// grid shows a list of rows as they are, and anything else as names and values.
func (n *node) grid(format format) *Grid {
	g := &Grid{Columns: []string{"name", "value"}, Rows: [][]string{}, RowCount: n.size}
	if n.columns != nil {
		g.Columns = n.columns
	} else if n.size > 0 && n.child(0).keys != nil && n.keys == nil {
		g.Columns = n.child(0).keys
	}
	g.Numeric = make([]bool, len(g.Columns))
	for i := range min(n.size, embeddedRows) {
		item := n.child(i)
		cells := []*node{{text: n.key(i)}, item}
		if item.keys != nil && n.keys == nil {
			cells = nil
			for _, column := range g.Columns {
				cells = append(cells, cmp.Or(item.member(column), &node{text: null}))
			}
		}
		row := make([]string, len(g.Columns))
		for c, cell := range cells[:min(len(cells), len(row))] {
			measure := cell.number && !isLabel(g.Columns[c], cell)
			row[c], g.Numeric[c] = format.apply(cell, measure && format.given), g.Numeric[c] || measure
		}
		g.Rows = append(g.Rows, row)
	}
	return g
}

// Caption says how much of the table is shown.
func (g *Grid) Caption() string {
	if len(g.Rows) < g.RowCount {
		return fmt.Sprintf("The first %d of %d rows.", len(g.Rows), g.RowCount)
	}
	return ""
}

func (r *Report) annotate(source *Source) {
	var all, written []string
	for _, c := range r.Citations {
		shown := cmp.Or(c.Text, "the table")
		if c.Picture {
			shown = cmp.Or(c.Text, "the chart")
		}
		if c.Ref != source.Ref || slices.Contains(all, shown) {
			continue
		}
		// A round number is in the code by chance, as the 100 of a percentage is.
		has, _ := source.codeHas(c.Value)
		all = append(all, shown)
		if has && len(strings.Trim(c.Value, "-0.")) > 1 && !yearLike.MatchString(c.Value) {
			written = append(written, shown)
		}
	}
	note := func(code string, about []string, message string) {
		if len(about) > 4 {
			about = append(about[:3:3], strconv.Itoa(len(about)-3)+" more")
		}
		r.Notes = append(r.Notes, fault.Warning{Code: code, Message: fmt.Sprintf("%.200s: %s.", strings.Join(about, "; "), message)})
	}
	if source.Truncated {
		note("truncated", all, "from truncated data, which was cut at a cap and is only a part of the rows")
	}
	if slices.ContainsFunc(source.Warnings, func(w fault.Warning) bool { return w.Code == "sampled" }) ||
		slices.ContainsFunc(source.Lineage, func(a *evidence.Artifact) bool { return drawn.MatchString(a.SQL) }) {
		note("sampled", all, "from sampled data, and not from all the rows")
	}
	if !slices.ContainsFunc(source.Reads, func(read evidence.Read) bool { return read.Table != "" }) {
		note("no_table", all, "depends on no table, and comes from the code alone")
	} else if written != nil {
		note("in_code", written, "this number is also written in the code that gave it")
	}
}

var (
	comment = regexp.MustCompile(`(?m)('[^'\n]*'|"[^"\n]*")|(?:--|#).*$`)
	literal = regexp.MustCompile(`(?i)([<>=:]\s*-?|\b(?:between|and)\s+)?(\d+(?:\.\d+)?)`)
	drawn   = regexp.MustCompile(`(?i)\b(order\s+by|where|and)\s+rand(om)?\s*\(`)
)

// codeHas reports whether the SQL, the script or the parameters behind the source have a number,
// and whether they compare something with it.
func (s *Source) codeHas(number string) (has, asBound bool) {
	if s.literals == nil {
		s.literals = map[string]bool{}
		for _, a := range s.Lineage {
			code := comment.ReplaceAllString(a.SQL+" "+a.Code, "$1")
			if a.Playbook != nil { // its own code is the same for every report
				code = string(a.Playbook.Parameters)
			} else if a.Chart != nil {
				continue
			}
			for _, match := range literal.FindAllStringSubmatch(code, -1) {
				s.literals[exact(match[2])] = s.literals[exact(match[2])] || match[1] != ""
			}
		}
	}
	asBound, has = s.literals[exact(strings.TrimPrefix(number, "-"))]
	return has, asBound
}
