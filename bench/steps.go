package main

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/rowseal/rowseal"
)

//go:embed scripts.txt
var ordinaryScripts string

// besidePandasAI times each of the ordinary scripts as a warm step, and as the code that PandasAI gets from its model.
func besidePandasAI(ctx context.Context, run *rowseal.Run, rival *peer) {
	fmt.Printf("| A warm step | rowseal | PandasAI %s | Ratio | Python's processor time in rowseal |\n|---|---|---|---|---|\n", rival.version)
	var ours, theirs, inPython float64
	for _, named := range strings.Split(strings.TrimSpace(ordinaryScripts), "\n\n")[1:] {
		name, work, _ := strings.Cut(named, "\n")
		code := "import numpy as np\nimport pandas as pd\ndf = execute_sql_query(\"SELECT * FROM sales\")\n" + work + "\nresult = {\"type\": \"dataframe\", \"value\": out}"
		var ourShape, theirShape [2]int
		var used []float64
		times := must(medians(func() error {
			step, err := run.RunPython(ctx, rowseal.PythonRequest{Code: code})
			if err == nil {
				table := step.Result.Value.(rowseal.Preview)
				ourShape = [2]int{table.RowCount, len(table.Columns)}
				used = append(used, 1000*step.Usage.CPUSeconds)
			}
			return err
		}, func() error { return rival.ask(code, &theirShape) }))
		if ourShape != theirShape {
			check(fmt.Errorf("%s gives %v rows and columns here, and %v in PandasAI", name, ourShape, theirShape))
		}
		fmt.Printf("| %s | %.1f ms | %.0f ms | %.1fx faster | %.0f ms |\n", name, times[0], times[1], times[1]/times[0], median(used))
		ours, theirs, inPython = ours+times[0], theirs+times[1], inPython+median(used)
	}
	fmt.Printf("| all ten | %.0f ms | %.0f ms | %.1fx faster | %.0f ms |\n\n", ours, theirs, theirs/ours, inPython)
}
