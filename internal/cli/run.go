package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/atomicfile"
)

func (a *app) run() *cobra.Command {
	var request rowseal.PythonRequest
	var inputs []string
	var out, expect string
	command := &cobra.Command{
		Use:     "run FILE.py",
		Short:   "Run a Python script in the sandbox, and store what it makes",
		Example: "  rowseal run --data examples/shop examples/decline.py --out charts",
		Args:    cobra.ExactArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) (err error) {
			request.Inputs, err = namedRefs(inputs)
			if err != nil {
				return err
			}
			request.Code, err = a.read(args[0])
			if err != nil {
				return err
			}
			request.Expect, err = a.checks(expect)
			if err != nil {
				return err
			}
			request.Source = a.source
			step, err := s.RunPython(cmd.Context(), request)
			return a.answerStep(cmd.Context(), s, step, err, out)
		}),
	}
	flags := command.Flags()
	flags.StringArrayVar(&inputs, "input", nil, "NAME=REF: a stored table for the script to load; repeatable")
	flags.StringArrayVar(&request.Files, "file", nil, "a path or a pattern within the source, which the script has as files[PATH]; repeatable")
	flags.StringVar(&expect, "expect", "", "a JSON file with a list of checks on the result")
	flags.StringVar(&request.Repair, "repair", "", "the ref of the failed step that this script corrects")
	flags.Uint32Var(&request.Seed, "seed", 0, "the seed of random numbers")
	flags.BoolVar(&request.AllowTruncated, "allow-truncated", false, "accept data that was cut at a cap, and mark the result")
	flags.StringVar(&out, "out", "", "a folder to copy the script's charts and files to")
	return command
}

func namedRefs(inputs []string) (refs []rowseal.NamedRef, _ error) {
	for _, input := range inputs {
		name, ref, ok := strings.Cut(input, "=")
		if !ok {
			return nil, fmt.Errorf("--input takes NAME=REF, not %q", input)
		}
		refs = append(refs, rowseal.NamedRef{Name: name, Ref: ref})
	}
	return refs, nil
}

func (a *app) answerStep(ctx context.Context, s *session, step *rowseal.StepResult, err error, out string) error {
	if err == nil && out != "" {
		err = saveOutputs(ctx, s, step, out)
	}
	return answer(a, step, err, func(step *rowseal.StepResult) { a.printStep(step, out) })
}

func (a *app) checks(path string) (checks []rowseal.Check, err error) {
	if path == "" {
		return nil, nil
	}
	text, err := a.read(path)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields() // a mistyped bound would check nothing
	if err := decoder.Decode(&checks); err != nil {
		return nil, fault.New(fault.InvalidArgument, "%s is not a JSON list of checks: %v", path, err)
	}
	return checks, nil
}

func saveOutputs(ctx context.Context, s *session, step *rowseal.StepResult, folder string) error {
	for _, output := range step.Outputs {
		artifact, err := s.ReadArtifact(ctx, rowseal.ReadRequest{Ref: output.Ref})
		if err != nil {
			return err
		}
		if artifact.Kind == api.KindKept {
			continue // a value, whose name is no file's
		}
		path := filepath.Join(folder, output.Name)
		err = os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil {
			err = atomicfile.Write(path, artifact.Content, 0o666)
		}
		if err != nil {
			return unwritable(path, err).WithHint("The step was stored as %s. Export its files from there.", step.Ref)
		}
	}
	return nil
}

func unwritable(path string, cause error) *fault.Error {
	for errors.Unwrap(cause) != nil {
		cause = errors.Unwrap(cause) // the wrappers name a temporary file
	}
	return fault.New(fault.InvalidArgument, "%s cannot be written: %v", path, cause)
}

func (a *app) printStep(step *rowseal.StepResult, out string) {
	if step.Stdout != "" {
		fmt.Fprintf(a.out, "%s\n\n", printableLines(strings.TrimRight(step.Stdout, "\n")))
	}
	printResult(a.out, step.Result)
	rows := [][]string{{"result", step.Ref}}
	for _, output := range step.Outputs {
		rows = append(rows, []string{output.Name, output.Ref})
	}
	for _, input := range step.Inputs {
		rows = append(rows, []string{input.Name, input.Ref})
	}
	fmt.Fprintln(a.out, "\nEvidence:")
	printPairs(a.out, "  ", rows)
	printWarnings(a.log, step.Warnings)
	if len(step.Outputs) > 0 && out != "" {
		fmt.Fprintln(a.log, "\nThe files are in", printable(out))
	} else if len(step.Outputs) > 0 {
		// The script chose the name, and this line is meant to be pasted into a shell.
		name := unsafeInName.ReplaceAllString(filepath.Base(step.Outputs[0].Name), "_")
		fmt.Fprintf(a.log, "\nTo get a file, add --out DIR, or run: rowseal artifact export %s --out %s\n", step.Outputs[0].Ref, name)
	}
}
