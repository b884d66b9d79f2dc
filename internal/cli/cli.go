// Package cli is the command line. It turns flags into requests for the tools, and their answers
// into text or JSON. Start with [Main].
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/tools/reply"
)

// app is the state of one command.
type app struct {
	settings
	in       io.Reader
	out, log io.Writer
}

// Main runs the command that os.Args names, and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal is not caught

	a := &app{in: os.Stdin, out: os.Stdout, log: os.Stderr}
	root := &cobra.Command{
		Use:           "rowseal",
		Short:         "Run a language model's SQL and Python on your data: guarded, confined and recorded",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	a.declare(root.PersistentFlags())
	root.AddCommand(a.check(), a.query(), a.readFile(), a.run(), a.chart(), a.tables(), a.artifact(), a.report(), a.playbook(), a.proposal(), a.schedule(), a.verifyBundle(), a.key(),
		a.ask(), a.eval(), a.mcp(), a.serve(), a.token(), a.doctor(), a.initialize(), a.schema(), a.version())
	root.SetArgs(shieldComments(os.Args[1:]))
	command, err := root.ExecuteContextC(ctx)
	return a.exit(command, err)
}

// group makes a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	command.AddCommand(commands...)
	return command
}

// shieldComments keeps SQL that starts with a -- comment from being read as a flag.
func shieldComments(args []string) []string {
	shielded := make([]string, len(args))
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(arg, "--") && strings.ContainsAny(name, " \t\n") {
			arg = " " + arg
		}
		shielded[i] = arg
	}
	return shielded
}

// errReported ends a command that has already said what went wrong.
var errReported = errors.New("reported")

// exit is the one place that maps an error to an exit status. An error without a code is one of usage.
func (a *app) exit(command *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if errors.Is(err, errReported) {
		return 1
	}
	failure, coded := errors.AsType[*fault.Error](err)
	if !coded {
		failure = fault.New(fault.InvalidArgument, "%s", strings.TrimSpace(err.Error())).WithHint("See `%s --help`.", command.CommandPath())
		a.json = a.json || slices.Contains(os.Args, "--json") // parsing may have stopped before the flag
	}
	redact(failure)
	if a.json {
		fmt.Fprintf(a.out, "%s\n", reply.JSON(nil, failure))
	} else {
		printError(a.log, failure)
	}
	if !coded || failure.Code == fault.InvalidConfig {
		return 2
	}
	return 1
}

// redact is for a URL that was put where SQL, a file or a command belongs, and so is quoted back.
func redact(failure *fault.Error) {
	failure.Message = engine.Redact(failure.Message)
	if slices.ContainsFunc(os.Args, func(arg string) bool {
		e := failure.Excerpt
		return e != nil && engine.Redact(arg) != arg && !strings.ContainsAny(arg, " \n") && strings.Contains(arg, strings.Trim(e.Before+e.At+e.After, "…"))
	}) {
		failure.Excerpt, failure.Message = nil, "this is a server's address, not SQL; it belongs after --data"
	}
}

// answer prints a tool's result as JSON, or else by text.
func answer[T any](a *app, result T, err error, text func(T)) error {
	switch {
	case errors.Is(err, errReported):
		return err
	case err != nil:
		return fault.From(err)
	case a.json:
		return writeLine(a.out, result, nil)
	default:
		text(result)
		return nil
	}
}

func writeLine(out io.Writer, result any, failure error) error {
	if _, err := fmt.Fprintf(out, "%s\n", reply.JSON(result, failure)); err != nil {
		return fault.From(err)
	}
	return nil
}

// release is set by scripts/release.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return answer(a, map[string]string{"version": version()}, nil, func(map[string]string) { fmt.Fprintln(a.out, "rowseal", version()) })
		},
	}
}
