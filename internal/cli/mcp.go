package cli

import (
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/server/auth"
	"github.com/rowseal/rowseal/internal/server/mcpserver"
)

func (a *app) mcp() *cobra.Command {
	return &cobra.Command{
		Use:     "mcp",
		Short:   "Serve the tools to an MCP client on standard input and output",
		Example: "  rowseal mcp --data postgres://reader@localhost/shop",
		Args:    cobra.NoArgs,
		// Standard output belongs to the protocol, so an error is never written there as JSON.
		PreRun: func(*cobra.Command, []string) { a.json = false },
		RunE: func(cmd *cobra.Command, _ []string) error {
			g, err := auth.Open(auth.Options{
				File: a.configFile, Required: a.flags.Changed("config"), Source: a.source, AsOf: a.asOf, Local: true,
				Log: slog.New(slog.NewTextHandler(a.log, nil)), Parse: a.served,
			})
			if err != nil {
				return err
			}
			defer g.Close()
			g.With(func(service *rowseal.Service) { err = a.forModel(service.Config()) })
			if err != nil {
				return err
			}
			if err := mcpserver.ServeStdio(cmd.Context(), g, a.principal, version()); err != nil && cmd.Context().Err() == nil {
				return fault.New(fault.InvalidArgument, "the MCP connection failed: %v", err)
			}
			return nil
		},
	}
}

// forModel checks, before a model is given the tools, that it has data and a name to go by.
func (a *app) forModel(config rowseal.Config) error {
	if err := a.hasData(config); err != nil {
		return err
	}
	if _, known := config.Principals[a.principal]; !known && (a.principal != "" || len(config.Roles) > 0) {
		return fault.New(fault.InvalidConfig, "a model must act as one of the configured principals").
			WithHint("Pass --as with one of: %s.", strings.Join(slices.Sorted(maps.Keys(config.Principals)), ", "))
	}
	return nil
}
