package evidence

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// Record is the stored form of an [api.Record]: that, and what no caller is shown.
type Record struct {
	api.Record
	// Reads takes the place of the public list, which [Record.Public] fills in.
	Reads []Read `json:"reads,omitempty"`
	// Outline is that of a query. A record of an earlier release has none.
	Outline *shape.Outline `json:"outline,omitempty"`
	// Trusted has the codes of the doubts that a query judged by remembered facts. The data may have changed since those were learnt.
	Trusted []string `json:"trusted,omitempty"`
	// Consulted has the columns beyond Reads that conventions were evaluated on, through the whole lineage. A reader needs those too.
	Consulted []Read `json:"consulted,omitempty"`
	// Beneath has the datasets and views beneath each of a query's metrics, by its ID. Not every reader may be shown them.
	Beneath map[string][]api.Definition `json:"beneath,omitempty"`
	// Dated has the columns that a query with as_of() takes a period of. ReadsClock says that it, or a definition beneath it, does.
	Dated      []api.DatedColumn `json:"dated,omitempty"`
	ReadsClock bool              `json:"reads_clock,omitempty"`
	// Shortfalls gives, for each such column behind a report, by how many days its latest date fell short of the period's end.
	Shortfalls map[string]int `json:"shortfalls,omitempty"`
	// Visitor is what its maker signed on with. No configuration has that.
	Visitor *Visitor `json:"visitor,omitempty"`
}

// Visitor is the role and the attributes of someone who has signed on.
type Visitor struct {
	Role       string         `json:"role"`
	Attributes api.Attributes `json:"attributes,omitempty"`
}

// Public leaves out what only serves to authorise, since a guess could be tested against that.
func (r *Record) Public() *api.Record {
	public := r.Record
	for _, read := range r.Reads {
		public.Reads = lists.Union(public.Reads, api.TableRead{SourceID: read.SourceID, Table: read.Table, File: read.File, Grant: read.Grant})
	}
	return &public
}

// Series is the same for all the editions and versions of a report.
func (r *Record) Series() string { return cmp.Or(r.EditionOf, r.FirstVersion) }

// NamesRead names the tables and files that the artifact came from.
func (r *Record) NamesRead() (names []string) {
	for _, read := range r.Reads {
		if name := cmp.Or(read.Table, read.File); name != "" {
			names = lists.Union(names, name)
		}
	}
	return names
}

// PlaybookKey is the subject of a playbook's marks.
func PlaybookKey(name, version string) string { return "playbook " + name + " " + version }

// Read is a table of a source, or a file that was read as it is. A query of no table has one with neither.
type Read struct {
	SourceID string `json:"source_id"`
	Table    string `json:"table,omitempty"`
	// Column is set for one that was only consulted.
	Column string `json:"column,omitempty"`
	// Sheet is empty where the whole of File was read.
	File  string `json:"file,omitempty"`
	Sheet string `json:"sheet,omitempty"`
	// Grant is a hash of the table's definition and restrictions, where it had any.
	Grant string `json:"grant,omitempty"`
	// Basis is what its filters went by beside the row, such as a table of permissions. No principal is shown it.
	Basis string `json:"basis,omitempty"`
}

// Hash names content.
func Hash(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// Artifact is a record with its content.
type Artifact struct {
	Record
	api.Status
	Content []byte
	// Position orders the artifacts of a store.
	Position int64
}

// Summary gives a line about the artifact.
func (a *Artifact) Summary() api.ArtifactSummary {
	about := cmp.Or(a.Name, a.SQL, a.ResultType)
	switch {
	case a.Error != nil:
		about = a.Error.Error()
	case a.Playbook != nil:
		about = "playbook " + a.Playbook.Name + " " + a.Playbook.Version
	case a.Chart != nil:
		about = "chart"
	case a.Reading != nil:
		about = a.Reading.Path
	}
	return api.ArtifactSummary{
		Ref: a.Ref, Kind: a.Kind, Created: a.Created, Principal: a.Principal,
		About:       fmt.Sprintf("%.200s", strings.Join(strings.Fields(about), " ")),
		ContentHash: a.ContentHash, Truncated: a.Truncated, Question: a.Question, Version: a.Version, Status: a.Status,
		AsOf: a.AsOf, Series: a.Series(),
	}
}

// New returns an artifact whose record describes content.
func New(ref Ref, kind, mediaType string, content []byte) *Artifact {
	record := api.Record{
		Ref: ref.String(), Kind: kind, Run: ref.Run, Created: Now(),
		ContentHash: Hash(content), MediaType: mediaType, Size: int64(len(content)), Warnings: []fault.Warning{},
		MetricContext: []api.MetricVersion{},
	}
	return &Artifact{Content: content, Record: Record{Record: record}}
}

// NewTable returns an artifact that holds t as Parquet.
func NewTable(ref Ref, kind string, t *table.Table) (*Artifact, error) {
	a := OutlineTable(ref, kind, t)
	return a, a.Fill(t)
}

// OutlineTable is [NewTable] without the content, which [Artifact.Fill] must add.
func OutlineTable(ref Ref, kind string, t *table.Table) *Artifact {
	a := New(ref, kind, table.MediaType, nil)
	a.Columns, a.RowCount, a.RepeatedBy, a.Timezone = t.Columns, new(t.Len()), t.RepeatedBy, t.Zone
	return a
}

// Fill sets the content, its hash and its size, and touches nothing else.
func (a *Artifact) Fill(t *table.Table) (err error) {
	a.Content, err = t.Parquet()
	a.ContentHash, a.Size = Hash(a.Content), int64(len(a.Content))
	return err
}
