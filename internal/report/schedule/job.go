package schedule

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/deliver"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/publish"
	"github.com/rowseal/rowseal/internal/report/render"
)

// job is the work on one date, under its lease. held is its state as the store has it.
type job struct {
	*Scheduler
	state
	store  *evidence.Store
	config api.Schedule
	now    time.Time
	held   string
}

// save fails if the lease has passed to someone else.
func (j *job) save(ctx context.Context) error {
	next := j.stored(j.state)
	isOwn, err := j.store.SwapState(ctx, j.held, next)
	if err != nil {
		return err
	}
	if !isOwn {
		return errTaken
	}
	j.held = next.Value
	return nil
}

func (j *job) work(ctx context.Context, caution publish.Caution) {
	run := j.NewRun(caller.Options{Principal: j.config.As, OwnSourcesOnly: true, ServerURL: j.URL})
	if j.Status == api.DeliveryRetracted {
		j.Status, j.Ref, j.Done, j.Warned, j.Corrects = api.DeliveryDue, "", nil, nil, true
	}
	if j.Ref == "" {
		edition, err := publish.Edition(ctx, run, j.Makers, j.config.Report, j.AsOf, caution)
		if err != nil && ctx.Err() == nil {
			j.hold(ctx, fault.From(err))
		}
		if err != nil {
			return
		}
		j.Ref = edition.Ref
	}
	_, isRetracted, err := j.store.Marked(ctx, j.Ref, evidence.Retracted)
	if err == nil {
		err = j.send(ctx, run, isRetracted)
	}
	if err != nil {
		j.Failures++
		j.Status, j.Reason = api.DeliveryFailed, fault.From(err).Message
		j.NextTry = j.now.Add(min(time.Minute<<min(j.Failures-1, 6), time.Hour))
		return
	}
	j.Status, j.Reason, j.NextTry, j.Failures = api.DeliverySent, "", time.Time{}, 0
	if isRetracted {
		j.Status = api.DeliveryRetracted
	}
}

// hold tells the owner, unless that has heard the same already. An edition that cannot be made at all is held too.
func (j *job) hold(ctx context.Context, cause *fault.Error) {
	j.Status, j.Reason, j.NextTry = api.DeliveryHeld, cause.Message, j.now.Add(time.Hour)
	kind := string(cause.Code) + " " + changing.ReplaceAllString(cause.Message, "")
	if j.Told == kind {
		return
	}
	wayOn := "To send it as it is: rowseal schedule run " + j.Schedule + " --release --as-of " + j.AsOf
	if cause.Code != fault.Doubted {
		wayOn = cause.Hint
	}
	text := fmt.Sprintf("The edition of %s for %s has not gone to its readers, because %s.\n\nIt is tried again each hour. %s", j.Schedule, j.AsOf, cause.Message, wayOn)
	if deliver.Mail(ctx, j.Mail.URL, j.Mail.From, j.config.Owner, deliver.Message{Subject: "Held: " + j.Schedule + ", " + j.AsOf, Text: text}) == nil {
		j.Told = kind
	} else {
		j.Reason += "; and its owner could not be told"
	}
}

// changing matches what differs between two tries that meet the same trouble.
var changing = regexp.MustCompile(`artifact://\S+|\d+`)

// embedded matches a chart or a file, which only the page can show.
var embedded = regexp.MustCompile(`!?\[([^\]\n]*)\]\(artifact://[^)]*\)`)

var deliverEdition = caller.NewAction("deliver_edition", caller.Acts)

// webhook stands for that among the recipients, since its address is a secret.
const webhook = "webhook"

// send gives the edition to those who lack it. Once it is retracted, it tells those who have it, and gives it to nobody else.
func (j *job) send(ctx context.Context, run *caller.Run, isRetracted bool) error {
	recipients := slices.Clone(j.config.Email)
	if j.config.Webhook != "" {
		recipients = append(recipients, webhook)
	}
	waiting, reached := lists.Without(recipients, j.Done...), &j.Done
	if isRetracted {
		j.Warned = lists.Union(j.Warned, lists.Without(j.Done, recipients...)...) // only the configuration names recipients
		waiting, reached = lists.Without(j.Done, j.Warned...), &j.Warned
	}
	if waiting == nil {
		return nil
	}
	arguments := map[string]any{"ref": j.Ref, "name": j.Schedule, "to": waiting, "retracted": isRetracted}
	message, err := caller.Logged(ctx, run, deliverEdition, arguments, func(c *caller.Call) (deliver.Message, error) { return j.compose(ctx, c, isRetracted) })
	if err != nil {
		return err
	}
	var failures []string
	for _, recipient := range waiting {
		if recipient == webhook {
			err = deliver.Post(ctx, j.config.Webhook, message)
		} else {
			err = deliver.Mail(ctx, j.Mail.URL, j.Mail.From, recipient, message)
		}
		if err != nil {
			failures = append(failures, recipient+": "+err.Error())
			continue
		}
		*reached = append(*reached, recipient)
		if err := j.save(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	if failures != nil {
		return fault.New(fault.SourceUnavailable, "%s", strings.Join(failures, "; "))
	}
	return nil
}

func (j *job) compose(ctx context.Context, c *caller.Call, isRetracted bool) (m deliver.Message, _ error) {
	if j.URL != "" {
		m.Link = strings.TrimSuffix(j.URL, "/") + "/a/" + strings.TrimPrefix(j.Ref, "artifact://")
	}
	a, err := c.Whole(ctx, j.Ref)
	if isRetracted {
		m.Subject, m.Text = "Retracted: "+j.Schedule+", "+j.AsOf, "The edition for "+j.AsOf+" has been retracted. Do not rely on its figures."
		if err == nil { // or its principal may no longer know the title
			m.Subject = "Retracted: " + a.Name + ", " + j.AsOf
		}
		return m, nil
	}
	if err != nil {
		return m, err
	}
	text, err := cite.Decode(a.Content)
	if err != nil {
		return m, err
	}
	var page bytes.Buffer
	err = publish.ExportShared(ctx, c, a, "html", &page)
	text.Withhold()
	text.EditionBefore = "" // a ref is of no use to a recipient
	m.Subject, m.Text, m.Page = a.Name+", "+j.AsOf, embedded.ReplaceAllString(render.Markdown(text), "($1)"), page.Bytes()
	if j.Corrects {
		m.Subject = "Corrected: " + m.Subject
	}
	return m, err
}
