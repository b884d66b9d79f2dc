// Command embedded uses rowseal as a library: it runs a query on a folder of files, and a step on the result.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/rowseal/rowseal"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: embedded FOLDER")
	}
	if err := count(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func count(ctx context.Context, folder string) error {
	service, err := rowseal.Open(rowseal.Config{
		Sources: map[string]rowseal.Source{"shop": {Path: folder}}, Profile: "strict",
	})
	if err != nil {
		return err
	}
	defer service.Close()
	run := service.NewRun(rowseal.RunOptions{})
	products, err := run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: "SELECT * FROM products"})
	if err != nil {
		return err
	}
	step, err := run.RunPython(ctx,
		rowseal.PythonRequest{Code: "result = len(load('products'))", Inputs: []rowseal.NamedRef{{Name: "products", Ref: products.Ref}}})
	if err == nil {
		fmt.Printf("%s products, as %s shows\n", step.Result.Value, step.Ref)
	}
	return err
}
