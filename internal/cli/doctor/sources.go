package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/catalog/exposure"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/engine"
)

// CheckConfig opens every source, and returns the first way in which the configuration does not fit one.
func (d *Doctor) CheckConfig(ctx context.Context) error {
	mistakes := make(chan error, len(d.Catalog.Sources))
	for _, source := range d.Catalog.Sources {
		go func() { mistakes <- d.firstMistake(ctx, source) }()
	}
	for range d.Catalog.Sources {
		if err := <-mistakes; err != nil {
			return err
		}
	}
	return nil
}

func (d *Doctor) firstMistake(ctx context.Context, source *catalog.Source) (err error) {
	defer caller.Settle(&err)
	for _, principal := range append([]string{""}, slices.Sorted(maps.Values(d.Catalog.Rules().OneOfEachRole()))...) {
		view, err := d.Catalog.Peek(ctx, source, principal) // so that checking again does not keep an idle database awake
		if view == nil && err == nil {
			view, err = d.Catalog.View(ctx, source, principal)
		}
		if err != nil && (fault.From(err).Code == fault.InvalidConfig || fault.From(err).Code == fault.UnreadableFile) {
			return err
		}
		if err != nil {
			return nil
		}
		mistakes, _ := view.Mistakes(ctx) // a database that is slow just now is no mistake
		for _, mistake := range mistakes {
			if mistake.Code == fault.InvalidConfig {
				return mistake
			}
		}
	}
	return nil
}

func (d *Doctor) checkSource(ctx context.Context, source *catalog.Source) {
	check := "source " + source.Name
	d.Catalog.Loaded(ctx, source)
	first, cancel := context.WithTimeout(ctx, d.Timeout)
	defer cancel()
	view, err := d.Catalog.View(first, source, "")
	if err != nil {
		d.failed(check, err)
		return
	}
	d.note(check, api.FindingOK, fmt.Sprintf("%s; tables granted: %d", view.Version, len(view.Tables(ctx))), "")
	if schemas := view.LeftOut(); schemas != nil {
		d.note(check, api.FindingOK, "left out, as a platform's own: "+strings.Join(schemas, ", "),
			"To use one of their tables, name it in a role or a dataset, or under the source's tables.")
	}
	d.noteMistakes(ctx, check, view)
	d.checkTables(ctx, check, view)
	d.checkMetricViews(ctx, check, view)
	d.checkWithheld(ctx, source)
	for _, principal := range slices.Sorted(maps.Keys(d.Catalog.Rules().Principals)) {
		bounded, cancel := context.WithTimeout(ctx, d.Timeout)
		theirs, err := d.Catalog.View(bounded, source, principal)
		if err != nil {
			d.failed(check+", principal "+principal, err)
		} else if theirs != view {
			d.noteMistakes(bounded, check+", principal "+principal, theirs)
		}
		cancel()
	}
	d.checkExposure(ctx, source)
	server, ok := view.Engine.(engine.Server)
	if !ok {
		return
	}
	ctx, cancel = context.WithTimeout(ctx, d.Timeout)
	defer cancel()
	switch privileges, remedy, err := server.Excess(ctx); {
	case err != nil:
		d.failed(check, err)
	case len(privileges) == 0:
		d.note(check, api.FindingOK, "the account can only read", "")
	default:
		d.note(check, api.FindingWarning, "the account can write, or do more than read: "+strings.Join(privileges[:min(len(privileges), 8)], ", "),
			"Queries run read-only all the same. To have the server refuse too, connect as an account made like this:\n"+remedy)
	}
}

func (d *Doctor) noteMistakes(ctx context.Context, check string, view *catalog.View) {
	mistakes, err := view.Mistakes(ctx)
	for _, mistake := range mistakes {
		if mistake.Code == fault.InvalidConfig {
			d.failed(check, mistake)
		} else {
			d.note(check, api.FindingWarning, mistake.Message, mistake.Hint)
		}
	}
	if err != nil {
		d.failed(check, err)
	}
}

// newsFor is how long Doctor goes on reporting what a role has come to see.
const newsFor = 7 * 24 * time.Hour

func (d *Doctor) checkExposure(ctx context.Context, source *catalog.Source) {
	principals := d.Catalog.Rules().OneOfEachRole()
	for _, role := range slices.Sorted(maps.Keys(principals)) {
		bounded, cancel := context.WithTimeout(ctx, d.Timeout)
		view, err := d.Catalog.Peek(bounded, source, principals[role])
		cancel()
		if err != nil || view == nil { // that has been reported
			continue
		}
		check := "source " + source.Name + ", role " + role
		if left := view.LeftOutOfWildcard(); left != nil {
			const mostNamed = 20
			d.note(check, api.FindingOK, fmt.Sprintf("* leaves out %d tables that could lead round its rules: %s", len(left), strings.Join(left[:min(len(left), mostNamed)], ", ")),
				"To grant one, name it beside *.")
		}
		history, err := exposure.RecordView(ctx, d.Store, view, role)
		if err != nil {
			d.failed(check, err)
		}
		for _, news := range history.News(time.Now().Add(-newsFor)) {
			d.note(check, api.FindingWarning, "since "+news.Time.Format("2006-01-02 15:04 MST")+" it also sees "+news.What, exposure.Hint)
		}
	}
}
