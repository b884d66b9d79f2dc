package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/mcpserver"
)

func (a *app) mcp() *cobra.Command {
	return &cobra.Command{
		Use:     "mcp",
		Short:   "Serve the tools to an MCP client on standard input and output",
		Example: "  rowseal mcp --data postgres://reader@localhost/shop",
		Args:    cobra.NoArgs,
		// Standard output belongs to the protocol, so an error is never written there as JSON.
		PreRun: func(*cobra.Command, []string) { a.json = false },
		RunE: a.with(func(cmd *cobra.Command, s *session, _ []string) error {
			if err := a.forModel(s); err != nil {
				return err
			}
			s.service.Warm()
			s.service.Maintain()
			if err := mcpserver.ServeStdio(cmd.Context(), s.service, a.runOptions(), version()); err != nil && cmd.Context().Err() == nil {
				return fault.New(fault.InvalidArgument, "the MCP connection failed: %v", err)
			}
			return nil
		}),
	}
}

// forModel checks, before a model is given the tools, that it has data and a name to go by.
func (a *app) forModel(s *session) error {
	config := s.service.Config()
	if err := a.hasData(config); err != nil {
		return err
	}
	if _, known := config.Principals[a.principal]; !known && (a.principal != "" || len(config.Roles) > 0) {
		return fault.New(fault.InvalidConfig, "a model must act as one of the configured principals").
			WithHint("Pass --as with one of: %s.", strings.Join(slices.Sorted(maps.Keys(config.Principals)), ", "))
	}
	return nil
}
