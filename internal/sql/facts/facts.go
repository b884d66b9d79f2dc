package facts

// Facts describes one text. A dialect fills it through the methods, in the order of scoping:
// a query's CTEs, then its FROM clause from left to right, then the rest.
type Facts struct {
	Statements int
	Findings   []Finding
	Tables     []*TableRef
	Calls      []Call
	Fields     []Field
	Types      []TableRef
	Parameters []Span
	// Names lists the sources that name a table or a CTE, and Columns every use of a column.
	Names   []*Source
	Columns []Column
	// Rebinds lists the aliases that change what a keyword means within subqueries.
	Rebinds []Span
	// CTENames lists every CTE, in scope or not.
	CTENames []string
	// Blocks lists every query block. The first is the root.
	Blocks []*Block
	// Fold and CTEsInOrder are those of the [Grammar].
	Fold        func(string) string
	CTEsInOrder bool

	block   *Block
	ctes    map[string][]*CTE
	defined []string
}

// New returns empty facts for a text of g's dialect.
func New(g *Grammar) *Facts { return &Facts{Fold: g.Fold, CTEsInOrder: g.CTEsInOrder} }

// FindingKind is a kind of construct that no policy admits.
type FindingKind uint8

// The kinds of finding, gravest first.
const (
	NotQuery FindingKind = iota
	Write
	Into
	Lock
	Unsupported
)

// Finding is a construct that no policy admits.
type Finding struct {
	Kind FindingKind
	// What names the construct, and Hint says what to write instead where the dialect knows.
	What, Hint string
	Span       Span
}

// TableRef is a name in FROM that is not a CTE.
type TableRef struct {
	// Path is the name with its qualifiers, outermost first.
	Path    []string
	Span    Span
	Aliased bool
}

// Call is a use of a function.
type Call struct {
	// Name is the function as the function list spells it.
	Name string
	// Schema is a qualifier under which Name is not the built-in function.
	Schema string
	// Table marks a function in FROM, in dialects where those have names of their own.
	Table bool
	// PerRow marks a call that does not collapse its block even if Name is an aggregate.
	PerRow bool
	Span   Span
	Block  *Block
}

// Field is x.name in a dialect that reads it as name(x) where x has no such field.
type Field struct {
	Name string
	// OfRow says that x is certainly a row, which no built-in function of any danger takes.
	OfRow bool
	Span  Span
}

// Block is one SELECT, VALUES list or set operation.
type Block struct {
	Sources []*Source
	Joins   []Join
	// Conditions holds WHERE and every ON.
	Conditions []Condition
	// Arms are the operands of a set operation.
	Arms []*Block
	// Values counts the rows of a VALUES list.
	Values int
	// Grouped marks GROUP BY and DISTINCT.
	Grouped, Ordered, Limited bool
	// Limit is the row count where it is a literal, or else -1.
	Limit int64
	// Skips marks an OFFSET other than a literal zero, at OffsetSpan.
	Skips      bool
	OffsetSpan Span

	parent *Block
}

// Refuse records a construct that no policy admits.
func (f *Facts) Refuse(kind FindingKind, what string, span Span) {
	f.Findings = append(f.Findings, Finding{Kind: kind, What: what, Span: span})
}

// Unsupported records a construct that the guard cannot review, with what to write instead.
func (f *Facts) Unsupported(what, hint string, span Span) {
	f.Findings = append(f.Findings, Finding{Kind: Unsupported, What: what, Hint: hint, Span: span})
}

// Call records a use of a function in the current block.
func (f *Facts) Call(call Call) {
	call.Block = f.block
	f.Calls = append(f.Calls, call)
}

// Query records a block, which walk fills in. CTEs defined during walk end with it.
func (f *Facts) Query(walk func(*Block)) *Block {
	block := &Block{parent: f.block, Limit: -1}
	f.Blocks = append(f.Blocks, block)
	outer := len(f.defined)
	f.block = block
	walk(block)
	f.block = block.parent
	for _, key := range f.defined[outer:] {
		f.ctes[key] = f.ctes[key][:len(f.ctes[key])-1]
	}
	f.defined = f.defined[:outer]
	return block
}

// CTE is a name that hides the table of the same name.
type CTE struct {
	// Body is nil until the body has been walked.
	Body   *Block
	hidden bool
}

// Hide makes the name mean the table again, or stops that. It is for the part of a CTE's own body
// that may not refer to it. On nil it does nothing.
func (c *CTE) Hide(hidden bool) {
	if c != nil {
		c.hidden = hidden
	}
}

// Define brings a CTE into scope, from now until the current block ends.
func (f *Facts) Define(name string, body *Block) *CTE {
	if f.ctes == nil {
		f.ctes = map[string][]*CTE{}
	}
	key, cte := f.Fold(name), &CTE{Body: body}
	f.ctes[key] = append(f.ctes[key], cte)
	f.defined, f.CTENames = append(f.defined, key), append(f.CTENames, name)
	return cte
}

// Defines reports whether a CTE of that name is in scope.
func (f *Facts) Defines(name string) bool { return len(f.ctes[f.Fold(name)]) > 0 }

// resolve returns what a name in FROM stands for: a CTE in scope, or else a table, which it records.
func (f *Facts) resolve(path []string, span Span) *Source {
	source := &Source{Name: path[len(path)-1], Span: span}
	if len(path) == 1 {
		if ctes := f.ctes[f.Fold(path[0])]; len(ctes) > 0 && !ctes[len(ctes)-1].hidden {
			source.Query = ctes[len(ctes)-1].Body
			return source
		}
	}
	source.Table = &TableRef{Path: path, Span: span}
	f.Tables = append(f.Tables, source.Table)
	return source
}
