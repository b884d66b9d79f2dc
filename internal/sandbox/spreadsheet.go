package sandbox

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
)

//go:embed spreadsheet.py
var spreadsheetScript string

// AsWorkbook turns an .xls, .xlsb or .ods file into an .xlsx file, in a sandbox of its own.
func AsWorkbook(ctx context.Context, options Options, content []byte) ([]byte, error) {
	options.Limits = Limits{MemoryMB: 2048, CPUSeconds: 600, WallTime: 600, DiskMB: 1024, OutputMB: 256}
	s := New(options)
	defer s.Close()
	parameters, err := json.Marshal(map[string][]byte{"file": content})
	if err != nil {
		return nil, err
	}
	outcome, err := s.Run(ctx, Job{Code: spreadsheetScript + "\nresult = convert(parameters['file'])\n", Parameters: parameters})
	if err != nil {
		return nil, err
	}
	if len(outcome.Files) != 1 {
		return nil, errors.New("it gave no workbook")
	}
	return outcome.Files[0].Data, nil
}
