package ingest

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/net/html/charset"
)

// statedInXLSX returns what a workbook states of each sheet, by its name. The library shows none of this for rows that are
// read as a stream, and would hold the whole sheet for it.
func statedInXLSX(content *io.SectionReader, withFractions bool) (map[string]*stated, error) {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil, err
	}
	var book struct {
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
	}
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:",attr"`
		}
	}
	into := func(value any) func(*xml.Decoder) error {
		return func(in *xml.Decoder) error { return in.Decode(value) }
	}
	if err := errors.Join(readMember(archive, "workbook.xml", into(&book)), readMember(archive, "workbook.xml.rels", into(&links))); err != nil {
		return nil, err
	}
	targets, all := map[string]string{}, map[string]*stated{}
	for _, link := range links.Relationship {
		targets[link.ID] = strings.TrimPrefix(path.Clean("/"+link.Target), "/")
	}
	for _, sheet := range book.Sheets {
		s := &sheetScan{stated: &stated{veryHidden: sheet.State == "veryHidden", totals: map[int]bool{}}, stale: book.Calculation.OnLoad, shared: map[string]sharedFormula{}}
		if withFractions {
			s.fractions = map[[2]int]bool{}
		}
		if err := readMember(archive, targets[sheet.ID], s.scan); err != nil {
			return nil, err
		}
		all[sheet.Name] = s.stated
	}
	return all, nil
}

// readMember reads the member whose path ends so, if there is one.
func readMember(archive *zip.Reader, end string, read func(*xml.Decoder) error) error {
	for _, member := range archive.File {
		if !strings.HasSuffix(strings.ToLower("/"+strings.ReplaceAll(member.Name, `\`, "/")), strings.ToLower("/"+end)) {
			continue
		}
		text, err := member.Open()
		if err != nil {
			return err
		}
		defer text.Close()
		in := xml.NewDecoder(text)
		in.CharsetReader = charset.NewReaderLabel
		return read(in)
	}
	return nil
}

// sheetScan is the pass over one sheet's XML.
type sheetScan struct {
	*stated
	// stale says that the workbook asks to be calculated when it is opened, as those that libraries write do.
	stale  bool
	shared map[string]sharedFormula
	row    storedRow
	cell   storedCell
}

type storedCell struct {
	column               int
	kind, value, formula string
	hasFormula, hasValue bool
	// sharedAs names the formula that it has in common with other cells.
	sharedAs string
}

type sharedFormula struct {
	text         string
	line, column int
}

func (s *sheetScan) scan(in *xml.Decoder) error {
	var text *string
	for {
		token, err := in.RawToken()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			text = s.start(token)
		case xml.CharData:
			if text != nil {
				*text += string(token)
			}
		case xml.EndElement:
			text = nil
			s.end(token.Name.Local)
		}
	}
}

// start returns where the element's text goes, or nil.
func (s *sheetScan) start(element xml.StartElement) *string {
	attribute := func(name string) string {
		for _, a := range element.Attr {
			if a.Name.Local == name {
				return a.Value
			}
		}
		return ""
	}
	switch element.Name.Local {
	case "row":
		line, _ := strconv.Atoi(attribute("r")) // without one it is the next
		isHidden, _ := strconv.ParseBool(attribute("hidden"))
		s.row, s.cell = storedRow{line: max(line, s.row.line+1), isHidden: isHidden}, storedCell{column: -1}
	case "c":
		column, _, _ := excelize.CellNameToCoordinates(attribute("r")) // likewise
		s.cell = storedCell{column: max(column-1, s.cell.column+1), kind: attribute("t")}
	case "f":
		s.cell.hasFormula, s.cell.sharedAs = true, attribute("si")
		return &s.cell.formula
	case "v":
		s.cell.hasValue = true
		return &s.cell.value
	case "mergeCell":
		s.merges = append(s.merges, referencesIn(attribute("ref"))...)
	}
	return nil
}

func (s *sheetScan) end(element string) {
	switch c := s.cell; {
	case element == "row":
		s.add(s.row)
	case element != "c":
	case c.hasFormula:
		s.endFormula(c)
	case c.value != "" && (c.kind == "" || c.kind == "n" || c.kind == "d"):
		s.row.hasData = true
	case c.kind == "s" || c.kind == "str" || c.kind == "inlineStr":
		s.row.addLabel()
	}
	if c := s.cell; element == "c" && s.fractions != nil && (c.kind == "" || c.kind == "n") && strings.Contains(c.value, ".") {
		s.fractions[[2]int{s.row.line, c.column}] = true
	}
}

var (
	gathering = regexp.MustCompile(`(?i)^[=+]*((ROUND\()?(SUM\(|AVERAGE\(|SUBTOTAL\(\d+,)[\w$:, ]+\)(,\d\))?|[A-Z$]+\d+(\+[A-Z$]+\d+)+)$`)
	// tableTotal is what the last row of a spreadsheet's own table has.
	tableTotal   = regexp.MustCompile(`(?i)^=?SUBTOTAL\(\d+,[^\[\]]*\[[^@#\[\]]+\]\)$`)
	cellsInNamed = regexp.MustCompile(`(!?)\$?\b([A-Z]{1,3})\$?(\d+)\b(?::\$?([A-Z]{1,3})\$?(\d+))?`)
)

func (s *sheetScan) endFormula(c storedCell) {
	s.row.unsaved = s.row.unsaved || s.stale || !c.hasValue || c.value == "" && c.kind != "str"
	f := sharedFormula{c.formula, s.row.line, c.column}
	if c.formula != "" {
		s.shared[c.sharedAs] = f
	} else {
		f = s.shared[c.sharedAs]
	}
	if tableTotal.MatchString(f.text) {
		s.row.hasTotal = true
		return
	}
	named := referencesIn(f.text)
	for i, n := range named {
		down, right := s.row.line-f.line, c.column-f.column
		named[i] = reference{n.top + down, n.bottom + down, n.left + right, n.right + right}
	}
	s.addFormula(&s.row, c.column, gathering.MatchString(f.text), named)
}

// referencesIn returns nil for a formula that names another sheet.
func referencesIn(formula string) (named []reference) {
	for _, found := range cellsInNamed.FindAllStringSubmatch(formula, -1) {
		left, top, err := excelize.CellNameToCoordinates(found[2] + found[3])
		if err != nil || found[1] != "" {
			return nil
		}
		right, bottom, err := excelize.CellNameToCoordinates(found[4] + found[5])
		if err != nil { // it is one cell
			right, bottom = left, top
		}
		named = append(named, reference{top, bottom, left - 1, right - 1})
	}
	return named
}
