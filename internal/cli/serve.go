package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/agent"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/server"
	"github.com/rowseal/rowseal/internal/server/auth"
	"github.com/rowseal/rowseal/internal/server/metrics"
)

func (a *app) serve() *cobra.Command {
	command := &cobra.Command{
		Use: "serve", Short: "Serve the tools over HTTP and MCP, and the pages", Args: cobra.NoArgs,
		Example: "  rowseal serve --data examples/shop --model script:examples/decline.jsonl",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.flags.Changed("as") {
				return errors.New("serve takes no --as: each request's token says who it is from")
			}
			log, counts := slog.New(slog.NewTextHandler(a.log, nil)), metrics.New()
			shrink := shrinkWhenIdle()
			observe := func(entry rowseal.LogEntry, stored []*rowseal.Record) {
				shrink(entry, stored)
				counts.Observe(entry, stored)
			}
			g, err := auth.Open(auth.Options{
				File: a.configFile, Required: a.flags.Changed("config"), Source: a.source, Log: log, Model: a.optionalModel,
				Unlogged: func(code fault.Code) { counts.Observe(rowseal.LogEntry{Tool: "http", Code: code}, nil) },
				Parse: func(text []byte) (rowseal.Config, error) {
					config, err := a.served(text)
					config.Observe, config.Progress = observe, func(line string) { log.Info(line) }
					return config, err
				},
			})
			if err != nil {
				return err
			}
			defer g.Close()
			return server.Serve(cmd.Context(),
				server.Options{Gate: g, Metrics: counts, Version: version(), Log: log, Listening: func(url string, exposed bool) {
					if exposed && strings.HasPrefix(url, "http:") {
						log.Warn("other machines can connect, and without TLS their tokens travel in the clear")
					}
					a.announce(url, g.OperatorToken)
				}})
		},
	}
	flags := command.Flags()
	a.declareModel(flags)
	flags.StringVar(&a.serving.Listen, "listen", "", "the address to listen on (default 127.0.0.1:8642)")
	flags.StringArrayVar(&a.serving.Hosts, "host", nil, "a name by which clients reach this server; repeatable")
	flags.StringVar(&a.serving.TLSCert, "tls-cert", "", "a PEM file with the certificate and its chain")
	flags.StringVar(&a.serving.TLSKey, "tls-key", "", "a PEM file with its key")
	return command
}

// served lays the flags over the text of the configuration. Beside an error it returns a draft.
func (a *app) served(text []byte) (rowseal.Config, error) {
	file, unusable := rowseal.ParseConfig(a.configFile, text)
	config, err := a.withFlags(file)
	if unusable != nil {
		return config, unusable
	}
	if err != nil {
		return config, err
	}
	return config, a.hasData(config)
}

func (a *app) optionalModel(config rowseal.AskConfig) (agent.Model, error) {
	if config.Model == "" {
		return nil, nil
	}
	return a.model(config)
}

func (a *app) announce(url, token string) {
	switch {
	case a.json:
		_ = writeLine(a.out, map[string]string{"url": url, "token": token}, nil) // the server is of use without it
	case token == "":
		fmt.Fprintf(a.out, "Serving on %s\n", url)
	default:
		fmt.Fprintf(a.out, "Serving on %s\n\nThere are no roles or principals, so this token holds until there is one, or the server stops: %s\nSign in: %[1]s/signin?token=%[2]s\n\n", url, token)
	}
}

func (a *app) token() *cobra.Command {
	return &cobra.Command{
		Use: "token [PRINCIPAL]", Short: "Make a bearer token, and the hash of it that the configuration holds", Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			token := auth.NewToken()
			return answer(a, map[string]string{"token": token, "token_sha256": auth.Hash(token)}, nil, func(map[string]string) {
				fmt.Fprintln(a.out, token)
				fmt.Fprintf(a.log, "\nHand that over; it is not kept. In %s, add its hash:\n\nprincipals:\n  %q:\n    token_sha256: %q\n",
					a.configFile, append(args, "NAME")[0], auth.Hash(token))
			})
		},
	}
}

func (a *app) hasData(config rowseal.Config) error {
	if _, known := config.Sources[a.source]; len(config.Sources) == 0 {
		return fault.New(fault.InvalidConfig, "there is no data to serve").WithHint("Pass --data, or --config with a file that lists sources.")
	} else if a.source != "" && !known {
		return fault.New(fault.InvalidConfig, "there is no source called %s", a.source)
	}
	return nil
}
