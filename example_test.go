package rowseal_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
)

// An example cannot skip itself, so those that need Python are left out here under -short.
func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		_ = flag.Set("test.skip", "RunPython|MakeChart|RunPlaybook") // the flag exists
	}
	m.Run()
}

func Example() {
	folder, _ := os.MkdirTemp("", "rowseal")
	defer os.RemoveAll(folder)
	service, err := rowseal.Open(rowseal.Config{
		Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}, Store: folder, Cache: folder,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer service.Close()

	run, ctx := service.NewRun(rowseal.RunOptions{}), context.Background()
	if result, err := run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: "SELECT count(*) FROM products"}); err == nil {
		fmt.Println(result.Rows)
	}
	_, err = run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: "DROP TABLE products"})
	fmt.Println(fault.From(err).Code)
	// Output:
	// [[18]]
	// not_select
}

// openShop opens the example data, with a store that done removes.
func openShop() (run *rowseal.Run, done func()) {
	store, _ := os.MkdirTemp("", "rowseal")
	service, err := rowseal.Open(rowseal.Config{Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}, Store: store})
	if err != nil {
		log.Fatal(err)
	}
	return service.NewRun(rowseal.RunOptions{}), func() {
		_ = service.Close()
		_ = os.RemoveAll(store)
	}
}

// refOf runs a query, and returns the ref of its result.
func refOf(run *rowseal.Run, sql string) string {
	result, err := run.ExecuteSQL(context.Background(), rowseal.SQLRequest{SQL: sql})
	if err != nil {
		log.Fatal(err)
	}
	return result.Ref
}

func ExampleRun_ListTables() {
	run, done := openShop()
	defer done()

	list, err := run.ListTables(context.Background(), rowseal.TablesRequest{Search: "products"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(list.Tables[0].Name, list.Tables[0].PrimaryKey)
	// Output: products [product_id]
}

func ExampleRun_ValidateSQL() {
	run, done := openShop()
	defer done()

	_, err := run.ValidateSQL(context.Background(), rowseal.SQLRequest{SQL: "SELECT * FROM read_csv('/etc/passwd')"})
	fmt.Println(fault.From(err).Code)
	// Output: dangerous_function
}

func ExampleRun_ExecuteSQL() {
	run, done := openShop()
	defer done()

	result, err := run.ExecuteSQL(context.Background(), rowseal.SQLRequest{SQL: "SELECT name FROM products WHERE product_id = 2"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Rows, result.Truncated)
	// Output: [[Smart watch]] false
}

func ExampleRun_RunPython() {
	run, done := openShop()
	defer done()

	step, err := run.RunPython(context.Background(), rowseal.PythonRequest{
		Code:   "result = len(load('products'))",
		Inputs: []rowseal.NamedRef{{Name: "products", Ref: refOf(run, "FROM products")}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %s\n", step.Result.Type, step.Result.Value)
	// Output: number 18
}

func ExampleRun_MakeChart() {
	run, done := openShop()
	defer done()

	ref := refOf(run, "SELECT category, count(*) AS products FROM products GROUP BY ALL")
	chart, err := run.MakeChart(context.Background(), rowseal.ChartRequest{Ref: ref, Mark: "bar", X: "category", Y: "products"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(chart.Outputs[0].Name, chart.Outputs[1].Name)
	// Output: chart.png chart.vl.json
}

func ExampleRun_ReadArtifact() {
	run, done := openShop()
	defer done()

	ref := refOf(run, "SELECT product_id FROM products ORDER BY 1")
	artifact, err := run.ReadArtifact(context.Background(), rowseal.ReadRequest{Ref: ref, Offset: 10, Limit: 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(artifact.Kind == rowseal.KindQuery, artifact.Rows)
	// Output: true [[11] [12]]
}

func ExampleRun_SearchArtifacts() {
	run, done := openShop()
	defer done()

	refOf(run, "SELECT max(list_price) FROM products")
	found, err := run.SearchArtifacts(context.Background(), rowseal.SearchRequest{Search: "product prices"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(found.Artifacts[0].About)
	// Output: SELECT max(list_price) FROM products
}

func ExampleRun_RunPlaybook() {
	run, done := openShop()
	defer done()

	ref := refOf(run, "SELECT customer_id AS customer, ordered_on AS date FROM orders")
	step, err := run.RunPlaybook(context.Background(), rowseal.PlaybookRequest{
		Name: "cohort_retention", Inputs: []rowseal.NamedRef{{Name: "data", Ref: ref}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(step.Result.Type)
	// Output: dataframe
}

func ExampleRun_PublishReport() {
	run, done := openShop()
	defer done()

	ref := refOf(run, "SELECT count(*) FROM products")
	report, err := run.PublishReport(context.Background(), rowseal.ReportRequest{Markdown: "We sell {{" + ref + "#value}} products."})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Text)
	// Output:
	// We sell 18 products.
	//
	// **What was counted**
	//
	// - products: no filter in the query.
}
