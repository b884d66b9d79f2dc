// Package metrics counts what a server has done: since it started with [New], or in a period with [FromLog].
package metrics

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/tools"
)

// Metrics is safe for concurrent use.
type Metrics struct {
	requests *prometheus.HistogramVec
	mu       sync.Mutex
	counts   Counts
}

// Counts is the state at one moment.
type Counts struct {
	Since time.Time
	calls map[outcome]int
	// Stored is by kind of artifact.
	Stored map[string]Volume
	// Doubts counts those that queries and scripts raised themselves, by code.
	Doubts map[string]int
	// Retry, Timeout and Memory are over the queries and scripts, and Mismatch over the scripts that had a total to meet.
	Retry, Timeout, Memory, Mismatch Rate
}

type outcome struct {
	tool string
	code fault.Code
}

// Volume is an amount of artifacts.
type Volume struct{ Count, Bytes int64 }

// Rate is a Count out Of a number.
type Rate struct{ Count, Of int }

// Ratio is zero until there is something to count.
func (r Rate) Ratio() float64 { return float64(r.Count) / float64(max(r.Of, 1)) }

func (r *Rate) add(counts bool) {
	r.Of++
	if counts {
		r.Count++
	}
}

// New starts from zero.
func New() *Metrics {
	return &Metrics{
		counts: newCounts(time.Now().UTC()),
		requests: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "rowseal_request_duration_seconds", Help: "HTTP requests, by route and status.", Buckets: prometheus.ExponentialBuckets(0.002, 4, 9),
		}, []string{"route", "status"}),
	}
}

// Request counts an HTTP request.
func (m *Metrics) Request(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
}

// Observe is a [rowseal.Config.Observe].
func (m *Metrics) Observe(entry rowseal.LogEntry, records []*rowseal.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.counts.addCall(entry.Tool, entry.Code)
	for _, r := range records {
		m.counts.addRecord(entry.Code, entry.Message, r)
	}
}

func newCounts(since time.Time) Counts {
	return Counts{Since: since, calls: map[outcome]int{}, Stored: map[string]Volume{}, Doubts: map[string]int{}}
}

func (c *Counts) addCall(tool string, code fault.Code) {
	c.calls[outcome{tool, code}]++
	if tools.Named(tool).Computes && code != fault.Busy && code != fault.Cancelled {
		c.Retry.add(code.Retryable())
		c.Timeout.add(code == fault.Timeout || code == fault.CPULimit)
		c.Memory.add(code == fault.MemoryLimit)
	}
}

// addRecord takes the code and the message of the call that stored it.
func (c *Counts) addRecord(code fault.Code, message string, r *rowseal.Record) {
	c.Stored[r.Kind] = Volume{c.Stored[r.Kind].Count + 1, c.Stored[r.Kind].Bytes + r.Size}
	if bytes.Contains(r.Expect, []byte(`"check":"total"`)) && (code == "" || code == fault.CheckFailed) {
		c.Mismatch.add(strings.Contains("; "+message, "; total: "))
	}
	for _, warning := range r.Warnings {
		if warning.Doubt && warning.From == "" && (r.Kind == rowseal.KindQuery || r.Kind == rowseal.KindPython) {
			c.Doubts[warning.Code]++
		}
	}
}

// Counts returns a copy.
func (m *Metrics) Counts() Counts {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := m.counts
	c.calls, c.Stored, c.Doubts = maps.Clone(c.calls), maps.Clone(c.Stored), maps.Clone(c.Doubts)
	return c
}

// Refusal is how often a code was given.
type Refusal struct {
	Code  fault.Code
	Count int
}

// Refusals has the commonest first.
func (c Counts) Refusals() (all []Refusal) {
	byCode := map[fault.Code]int{}
	for o, count := range c.calls {
		byCode[o.code] += count
	}
	delete(byCode, "")
	for code, count := range byCode {
		all = append(all, Refusal{code, count})
	}
	slices.SortFunc(all, func(a, b Refusal) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Code, b.Code)) })
	return all
}

// Handler serves Prometheus's format. broken says whether the configuration on disk is one that could not be used.
func (m *Metrics) Handler(broken func() bool) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.requests, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), exporter{m, broken})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type exporter struct {
	*Metrics
	broken func() bool
}

func (exporter) Describe(chan<- *prometheus.Desc) {}

func (e exporter) Collect(out chan<- prometheus.Metric) {
	emit := func(name, help string, value float64, labels prometheus.Labels) {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(name, "_total") {
			kind = prometheus.CounterValue
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("rowseal_"+name, help, nil, labels), kind, value)
	}
	c := e.Counts()
	for o, count := range c.calls {
		emit("calls_total", "Calls of tools, by error code, or ok.", float64(count), prometheus.Labels{"tool": o.tool, "code": cmp.Or(string(o.code), "ok")})
	}
	for _, refusal := range c.Refusals() {
		emit("refusals_total", "Calls that were refused or failed.", float64(refusal.Count), prometheus.Labels{"code": string(refusal.Code)})
	}
	for kind, volume := range c.Stored {
		emit("artifacts_total", "Artifacts stored.", float64(volume.Count), prometheus.Labels{"kind": kind})
		emit("artifact_bytes_total", "Their content.", float64(volume.Bytes), prometheus.Labels{"kind": kind})
	}
	for code, count := range c.Doubts {
		emit("doubts_total", "Doubts that queries and scripts raised.", float64(count), prometheus.Labels{"code": code})
	}
	for name, rate := range map[string]Rate{"retry": c.Retry, "timeout": c.Timeout, "memory_failure": c.Memory, "total_mismatch": c.Mismatch} {
		emit(name+"_ratio", "The rate that the operations page shows.", rate.Ratio(), nil)
	}
	emit("total_checks_total", "Scripts whose result was held to a total.", float64(c.Mismatch.Of), nil)
	emit("total_mismatches_total", "Those that missed it.", float64(c.Mismatch.Count), nil)
	broken := 0.0
	if e.broken() {
		broken = 1
	}
	emit("config_broken", "1 while the configuration has a mistake, and so is not all in force.", broken, nil)
}
