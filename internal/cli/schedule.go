package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/tools/reply"
)

func (a *app) schedule() *cobra.Command {
	var release bool
	run := &cobra.Command{
		Use: "run NAME", Short: "Make and deliver an edition now", Args: cobra.ExactArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			d, err := s.RunSchedule(cmd.Context(), args[0], release)
			if err != nil || d.Status == rowseal.DeliverySent {
				return answer(a, d, err, func(d *rowseal.Delivery) { fmt.Fprintf(a.out, "The edition for %s has been sent: %s\n", d.AsOf, d.Ref) })
			}
			if d.Status == rowseal.DeliveryRetracted {
				return fault.New(fault.Retracted, "the edition for %s has been retracted, and its readers have been told", d.AsOf).WithHint("Run it again to send a corrected one.")
			}
			failure := fault.New(fault.SourceUnavailable, "the edition for %s has not reached all its readers: %s", d.AsOf, d.Reason).WithHint("Run it again, or let a server do so.")
			if d.Status == rowseal.DeliveryHeld {
				failure = fault.New(fault.Doubted, "the edition for %s is held: %s", d.AsOf, d.Reason).WithHint("Mend the cause and run it again.")
			}
			if d.Status == rowseal.DeliveryHeld && !release {
				failure.Hint += " Or add --release to send it with notes."
			}
			if !a.json {
				return failure
			}
			fmt.Fprintf(a.out, "%s\n", reply.Partial(d, failure))
			return errReported
		}),
	}
	run.Flags().BoolVar(&release, "release", false, "send the edition that is held")
	return group("schedule", "Run the configured schedules by hand, and see how they have fared", run, &cobra.Command{
		Use: "list", Short: "List the latest editions of each schedule", Args: cobra.NoArgs,
		RunE: a.with(func(cmd *cobra.Command, s *session, _ []string) error {
			list, err := s.ListDeliveries(cmd.Context())
			return answer(a, list, err, func(list *rowseal.Deliveries) {
				rows := lists.Map(list.Deliveries, func(d rowseal.Delivery) []any { return []any{d.Schedule, d.AsOf, d.Status, d.Ref, d.Reason} })
				for _, name := range list.NotYetRun {
					rows = append(rows, []any{name, "", "not yet run", "", ""})
				}
				printList(a.out, "schedule,as of,status,report,reason", rows)
			})
		}),
	})
}
