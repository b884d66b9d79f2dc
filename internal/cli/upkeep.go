package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/engine"
)

func (a *app) replay() *cobra.Command {
	return &cobra.Command{
		Use: "replay REF", Short: "Make an artifact again, and say whether it is the same", Args: cobra.ExactArgs(1),
		Long: "A Python step runs again on its stored inputs. A query runs again on its source, so pass the --data or --config that it was made with.",
		RunE: onRef(a, (*rowseal.Run).Replay, func(replay *rowseal.Replay) {
			if replay.Same {
				fmt.Fprintln(a.out, "The same.")
			} else {
				fmt.Fprintln(a.out, "Not the same:")
			}
			for _, difference := range replay.Differences {
				fmt.Fprintln(a.out, " ", printable(difference))
			}
			for _, note := range replay.Notes {
				fmt.Fprintln(a.out, "note:", printable(note))
			}
		}),
	}
}

func (a *app) retract() *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use: "retract REF --reason TEXT", Short: "Mark an artifact as wrong, with all that came from it", Args: cobra.ExactArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			if reason == "" {
				return errors.New("--reason must say what is wrong")
			}
			marked, err := s.Retract(cmd.Context(), args[0], reason)
			return answer(a, marked, err, a.printArtifacts)
		}),
	}
	command.Flags().StringVar(&reason, "reason", "", "what is wrong; readers of every derived report see it")
	return command
}

func (a *app) collect() *cobra.Command {
	var age time.Duration
	command := &cobra.Command{
		Use: "gc", Short: "Remove the content of what has expired, and keep the records", Args: cobra.NoArgs,
		RunE: a.with(func(cmd *cobra.Command, s *session, _ []string) error {
			var cutoff time.Time
			if age < 0 {
				return errors.New("--older-than must not be negative")
			} else if cmd.Flags().Changed("older-than") {
				cutoff = time.Now().Add(-age)
			}
			collection, err := s.CollectExpired(cmd.Context(), cutoff)
			return answer(a, collection, err, func(c *rowseal.Collection) {
				fmt.Fprintf(a.out, "Expired: %d. Bytes freed: %d.\n", c.Artifacts, c.Bytes)
			})
		}),
	}
	command.Flags().DurationVar(&age, "older-than", 0, "also remove what is older than this, such as 24h, unless a report cites it")
	return command
}

func (a *app) verify() *cobra.Command {
	var head string
	command := &cobra.Command{
		Use: "fsck", Short: "Check every blob, record and log entry", Args: cobra.NoArgs,
		RunE: a.with(func(cmd *cobra.Command, s *session, _ []string) error {
			inspection, err := s.VerifyStore(cmd.Context(), head)
			return answer(a, inspection, err, func(in *rowseal.Inspection) {
				if in.Entries == 0 {
					fmt.Fprintf(a.out, "The store %s is empty. If it should not be, it is another, or has been lost.\n",
						printable(engine.Redact(s.service.Config().Store)))
					return
				}
				fmt.Fprintf(a.out, "The store is sound. Artifacts: %d. Log entries: %d.\nHead: %s\n", in.Artifacts, in.Entries, in.Head)
			})
		}),
	}
	command.Flags().StringVar(&head, "head", "", "the head that an earlier check printed, which the log must still have")
	return command
}

func (a *app) copyStore() *cobra.Command {
	return &cobra.Command{
		Use: "copy STORE [BLOBS]", Short: "Copy the store into an empty one, and check both", Args: cobra.RangeArgs(1, 2),
		Example: "  rowseal artifact copy postgres://rowseal@db.example/evidence s3://evidence/rowseal\n  rowseal artifact copy backup/",
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			inspection, err := s.CopyStore(cmd.Context(), args[0], append(args, "")[1])
			return answer(a, inspection, err, func(in *rowseal.Inspection) {
				fmt.Fprintf(a.out, "The copy is sound. Artifacts: %d. Log entries: %d.\nHead: %s\n", in.Artifacts, in.Entries, in.Head)
			})
		}),
	}
}
