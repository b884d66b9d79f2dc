package web

import (
	"net/http"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/server/auth"
)

func edition(r *http.Request) (page, error) {
	next, err := auth.From(r).Run().PublishEdition(r.Context(), auth.Ref(r), r.FormValue("as_of"))
	if err != nil {
		return page{}, err
	}
	return page{next: link(next.Ref)}, nil
}

func share(r *http.Request) (page, error) {
	request := rowseal.ShareRequest{Ref: auth.Ref(r), Role: r.FormValue("role"), Editions: r.PostForm.Has("editions"), Revoke: r.PostForm.Has("revoke")}
	_, err := auth.From(r).Run().ShareReport(r.Context(), request)
	return page{next: link(request.Ref) + "#share"}, err
}

type bundleView struct {
	*rowseal.Bundled
	Ref string
}

func bundle(r *http.Request) (page, error) {
	contents, err := auth.From(r).Run().BundleContents(r.Context(), auth.Ref(r))
	return page{name: "bundle", Title: "Signed bundle", Section: "reports", Data: bundleView{contents, auth.Ref(r)}}, err
}

// waitingFor returns the editions that have not gone out, of the schedules that run as the caller.
func waitingFor(r *http.Request) ([]rowseal.Delivery, error) {
	caller := auth.From(r)
	schedules := caller.Generation.Config().Schedules
	if len(schedules) == 0 {
		return nil, nil
	}
	list, err := caller.Run().ListDeliveries(r.Context())
	if err != nil {
		return nil, err
	}
	return lists.Filter(list.Deliveries, func(d rowseal.Delivery) bool {
		return d.IsWaiting() && schedules[d.Schedule].As == caller.Options.Principal
	}), nil
}

func runSchedule(r *http.Request) (page, error) {
	caller := auth.From(r)
	options := caller.Options
	options.AsOf = r.FormValue("as_of")
	_, err := caller.Service.NewRun(options).RunSchedule(r.Context(), r.PathValue("name"), r.PostForm.Has("release"))
	return page{next: "/reports"}, err
}
