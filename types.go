package rowseal

import "github.com/rowseal/rowseal/api"

// Package [api] describes these types and their fields.
//
//nolint:revive // each has its comment there
type (
	TablesRequest   = api.TablesRequest
	SQLRequest      = api.SQLRequest
	NamedRef        = api.NamedRef
	PythonRequest   = api.PythonRequest
	Check           = api.Check
	ChartRequest    = api.ChartRequest
	PlaybookRequest = api.PlaybookRequest
	ReportRequest   = api.ReportRequest
	Explanation     = api.Explanation
	Reading         = api.Reading
	FileRequest     = api.FileRequest
	TableSettings   = api.TableSettings
	Rendering       = api.Rendering
	ReadRequest     = api.ReadRequest
	Page            = api.Page
	ListRequest     = api.ListRequest
	SearchRequest   = api.SearchRequest
	LogRequest      = api.LogRequest
	ProposalRequest = api.ProposalRequest
	ShareRequest    = api.ShareRequest
	Decision        = api.Decision
	AffectedRequest = api.AffectedRequest

	Validation      = api.Validation
	Column          = api.Column
	ColumnSummary   = api.ColumnSummary
	TableList       = api.TableList
	Table           = api.Table
	TableColumn     = api.TableColumn
	StoredValue     = api.StoredValue
	TableConvention = api.TableConvention
	Calendar        = api.Calendar
	CalendarPeriod  = api.CalendarPeriod
	TableMetric     = api.TableMetric
	ArtifactSummary = api.ArtifactSummary
	ArtifactList    = api.ArtifactList
	Lineage         = api.Lineage
	Profile         = api.Profile
	Keys            = api.Keys
	ForeignKey      = api.ForeignKey
	FileReport      = api.FileReport
	FileLines       = api.FileLines
	Line            = api.Line
	ListedFile      = api.ListedFile
	Note            = api.Note
	Skill           = api.Skill
	Playbook        = api.Playbook
	Move            = api.Move

	AuditLog        = api.AuditLog
	LogEntry        = api.LogEntry
	Mark            = api.Mark
	Collection      = api.Collection
	Inspection      = api.Inspection
	Proposal        = api.Proposal
	ProposalEvent   = api.ProposalEvent
	ProposalList    = api.ProposalList
	Audience        = api.Audience
	Misfit          = api.Misfit
	Share           = api.Share
	Shares          = api.Shares
	Folded          = api.Folded
	Schedule        = api.Schedule
	Mail            = api.Mail
	Delivery        = api.Delivery
	Deliveries      = api.Deliveries
	Bundled         = api.Bundled
	BundledResult   = api.BundledResult
	Verification    = api.Verification
	Misfits         = api.Misfits
	Affected        = api.Affected
	AffectedResult  = api.AffectedResult
	Change          = api.Change
	UncheckedResult = api.UncheckedResult
	Finding         = api.Finding

	FileFormat = api.FileFormat
	Dataset    = api.Dataset
	Example    = api.Example
	Metric     = api.Metric
	Convention = api.Convention
	Role       = api.Role
	Principal  = api.Principal
	Attributes = api.Attributes

	Status            = api.Status
	Record            = api.Record
	Counted           = api.Counted
	Selection         = api.Selection
	Period            = api.Period
	Condition         = api.Condition
	CountedMetric     = api.CountedMetric
	CountedConvention = api.CountedConvention
	Definition        = api.Definition
	RefusedQuery      = api.RefusedQuery
	PlaybookUse       = api.PlaybookUse
	TableRead         = api.TableRead
	MetricVersion     = api.MetricVersion
	Input             = api.Input
	FileRead          = api.FileRead
	Output            = api.Output
	FittedModel       = api.FittedModel
	Environment       = api.Environment
	Usage             = api.Usage
)

// Package [api] describes these values.
const (
	ResultNumber    = api.ResultNumber
	ResultString    = api.ResultString
	ResultDataFrame = api.ResultDataFrame
	ResultPlot      = api.ResultPlot
	ResultMetrics   = api.ResultMetrics

	PlaybookReady   = api.PlaybookReady
	PlaybookDraft   = api.PlaybookDraft
	PlaybookFailing = api.PlaybookFailing
	PlaybookChanged = api.PlaybookChanged
	PlaybookBroken  = api.PlaybookBroken
	PlaybookRetired = api.PlaybookRetired

	FindingOK      = api.FindingOK
	FindingWarning = api.FindingWarning
	FindingFailed  = api.FindingFailed

	KindQuery   = api.KindQuery
	KindPython  = api.KindPython
	KindKept    = api.KindKept
	KindFile    = api.KindFile
	KindSource  = api.KindSource
	KindFailure = api.KindFailure
	KindReport  = api.KindReport

	ConventionMet      = api.ConventionMet
	ConventionBroken   = api.ConventionBroken
	ConventionSetAside = api.ConventionSetAside
	ConventionOpen     = api.ConventionOpen

	StateRetracted = api.StateRetracted
	StateExpired   = api.StateExpired
	StateRetired   = api.StateRetired
)
