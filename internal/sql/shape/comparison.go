package shape

// Comparison is a condition turned so that its Subject comes first. BETWEEN is two of them.
type Comparison struct {
	Condition      *Expr
	Subject, Bound *Expr
	Operator       string
}

var mirrored = map[string]string{"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "<>": "<>"}

// Comparisons returns those in all of the block's clauses, but for any within a metric.
func (b *Block) Comparisons() (all []Comparison) {
	for _, e := range b.Find(Of(Operator, "<", "<=", ">", ">=", "=", "<>", "between")) {
		left, right := e.Args[0].Meant(), e.Args[1].Meant()
		switch {
		case b.MetricOf(e) != nil:
		case e.Name == "between":
			all = append(all, Comparison{e, left, right, ">="}, Comparison{e, left, e.Args[2], "<="})
		case left.Literal() != nil:
			all = append(all, Comparison{e, right, left, mirrored[e.Name]})
		default:
			all = append(all, Comparison{e, left, right, e.Name})
		}
	}
	return all
}

// IsRange reports whether the comparison is by order, and not by equality.
func (c Comparison) IsRange() bool { return c.Operator != "=" && c.Operator != "<>" }
