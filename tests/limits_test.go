package tests

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

// limit is a figure from the docs. try must work for that figure, and get the code for one more.
type limit struct {
	name string
	most int
	code fault.Code
	try  func(n int) error
}

func tryLimits(t *testing.T, limits []limit) {
	for _, l := range limits {
		t.Run(l.name, func(t *testing.T) {
			if err := l.try(l.most); err != nil {
				t.Errorf("at the limit: %.300v", err)
			}
			if err := l.try(l.most + 1); codeOf(0, err) != l.code {
				t.Errorf("above it: got %.300v, want %s", err, l.code)
			}
		})
	}
}

func failure[T any](_ T, err error) error { return err }

// series joins n copies of format, each with its own number.
func series(n int, format, between string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, between)
}

func padded(text string, size int) string { return text + strings.Repeat(" ", size-len(text)) }

// whole gives the code input_truncated for a result that was cut.
func whole(result *rowseal.QueryResult, err error) error {
	if err == nil && result.Truncated {
		return fault.New(fault.InputTruncated, "it has %d rows", result.RowCount)
	}
	return err
}

func TestTheLimitsOnQueriesFilesAndReports(t *testing.T) {
	t.Parallel()
	ctx, run := t.Context(), onFiles(t, rowseal.Source{Path: "examples/shop"})
	query := func(sql string) error { return whole(run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: sql})) }
	file := func(content string) error {
		run := onFiles(t, rowseal.Source{Path: write(t, filepath.Join(t.TempDir(), "f.csv"), content)})
		return whole(run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: "FROM f"}))
	}
	publish := func(text string) error { return failure(run.PublishReport(ctx, rowseal.ReportRequest{Markdown: text})) }
	var citations []string
	for range 101 {
		citations = append(citations, "{{"+stored(t, run, "SELECT count(*) FROM products")+"#value}} and ")
	}
	tryLimits(t, []limit{
		{"rows", 100_000, fault.InputTruncated, func(n int) error { return query(fmt.Sprintf("FROM range(%d)", n)) }},
		{"joins", 24, fault.TooManyJoins, func(n int) error { return query("FROM products " + series(n, "JOIN products p%d USING (name)", " ")) }},
		{"bytes of SQL", 256 << 10, fault.InputTooLarge, func(n int) error { return query(padded("SELECT 1", n)) }},
		{"items of a list", 49_997, fault.InputTooLarge, func(n int) error {
			return failure(run.ValidateSQL(ctx, rowseal.SQLRequest{SQL: "SELECT 1 IN (1" + strings.Repeat(",1", n) + ")"}))
		}},
		{"nesting", 200, fault.InputTooLarge, func(n int) error {
			return query(strings.Repeat("SELECT * FROM (", n) + "SELECT 1" + strings.Repeat(")", n))
		}},
		{"set operations", 2000, fault.InputTooLarge, func(n int) error { return query(series(n+1, "SELECT %d", " UNION ALL ")) }},
		{"columns of a file", 4096, fault.UnreadableFile, func(n int) error { return file(series(n, "c%d", ",") + "\n" + series(n, "%d", ",") + "\n") }},
		{"half megabytes of a row", 63, fault.UnreadableFile, func(n int) error { return file("id,text\n1," + strings.Repeat("x", n<<19+1<<18) + "\n2,y\n") }},
		{"characters of a workbook's cell", 32_767, fault.OutputLimit, func(n int) error {
			return failure(run.ExportArtifact(ctx, stored(t, run, fmt.Sprintf("SELECT repeat('é', %d)", n)), "xlsx", io.Discard))
		}},
		{"bytes of a report", 256 << 10, fault.InputTooLarge, func(n int) error { return publish(strings.Repeat("All is well.\n\n", n/14+1)[:n]) }},
		{"citations", 2000, fault.InputTooLarge, func(n int) error { return publish(strings.Repeat(citations[0], n)) }},
		{"cited artifacts", 100, fault.InputTooLarge, func(n int) error { return publish(strings.Join(citations[:n], "")) }},
	})
}

func TestTheLimitsOnScripts(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	ctx, run := t.Context(), onFiles(t, rowseal.Source{Path: "examples/shop"})
	const least = "result = len(execute_sql_query('SELECT 1'))\n"
	step := func(request rowseal.PythonRequest) error { return failure(run.RunPython(ctx, request)) }
	script := func(format string) func(int) error {
		return func(n int) error { return step(rowseal.PythonRequest{Code: least + fmt.Sprintf(format, n)}) }
	}
	chart := func(color, sql string) func(int) error {
		return func(n int) error {
			return failure(run.MakeChart(ctx, rowseal.ChartRequest{Ref: stored(t, run, fmt.Sprintf(sql, n)), Mark: "point", X: "x", Y: "x", Color: color}))
		}
	}
	one := stored(t, run, "SELECT 1")
	tryLimits(t, []limit{
		{"bytes of code", 256 << 10, fault.InputTooLarge, func(n int) error { return step(rowseal.PythonRequest{Code: padded(least+"#", n)}) }},
		{"inputs", 32, fault.InputTooLarge, func(n int) error {
			request := rowseal.PythonRequest{Code: "result = load('0')"}
			for i := range n {
				request.Inputs = append(request.Inputs, rowseal.NamedRef{Name: fmt.Sprint(i), Ref: one})
			}
			return step(request)
		}},
		{"checks", 100, fault.InputTooLarge, func(n int) error {
			request := rowseal.PythonRequest{Code: least}
			for range n {
				request.Expect = append(request.Expect, rowseal.Check{Check: "type", Is: "number"})
			}
			return step(request)
		}},
		{"rows of a query", 2_000_000, fault.InputTruncated, script("execute_sql_query('FROM range(%d)')")},
		{"queries", 1000, fault.OutputLimit, script("for i in range(1, %d): execute_sql_query('SELECT 1')")},
		{"files", 100, fault.OutputLimit, script("for i in range(%d): open(f'{i}.txt', 'w').close()")},
		{"kept values", 100, fault.OutputLimit, script("for i in range(%d): keep(f'k{i}', i)")},
		{"kilobytes of a string", 1023, fault.OutputLimit, script("result = 'x' * (%d << 10)")},
		{"megabytes of output", 128, fault.OutputLimit, script("open('f.bin', 'wb').truncate(%d << 20)")},
		{"tenths of the memory", 9, fault.MemoryLimit, script("np.empty(%d * 52 << 20, 'uint8')")},
		{"tenths of the folder", 9, fault.DiskLimit, script("for i in range(%d): open(f'.{i}', 'wb').write(bytes(26 << 20))\nimport time; time.sleep(0.2)")},
		{"rows of a chart", 5000, fault.InvalidArgument, chart("", "SELECT range AS x FROM range(%d)")},
		{"colours", 10, fault.InvalidArgument, chart("c", "SELECT range AS x, 'c' || range AS c FROM range(%d)")},
	})
}
