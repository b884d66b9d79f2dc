// Package server joins the API, MCP and the pages on one address. Start with [Serve].
package server

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/server/auth"
	"github.com/rowseal/rowseal/internal/server/httpapi"
	"github.com/rowseal/rowseal/internal/server/mcpserver"
	"github.com/rowseal/rowseal/internal/server/metrics"
	"github.com/rowseal/rowseal/internal/server/web"
)

// Options is what is served.
type Options struct {
	Gate    *auth.Gate
	Metrics *metrics.Metrics
	Version string
	Log     *slog.Logger
	// Listening is told the server's URL, and whether other machines can reach it.
	Listening func(url string, exposed bool)
}

// Serve serves until ctx ends, and then gives the requests under way serve.drain to finish.
func Serve(ctx context.Context, o Options) error {
	var config rowseal.ServeConfig
	o.Gate.With(func(service *rowseal.Service) { config = service.Config().Serve })
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	server := &http.Server{
		Handler: watched(o.routes(), o.Metrics), BaseContext: func(net.Listener) context.Context { return work },
		ErrorLog:          slog.NewLogLogger(o.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	scheme, serve := "http://", server.Serve
	if config.TLSCert+config.TLSKey != "" {
		pair, err := tls.LoadX509KeyPair(config.TLSCert, config.TLSKey)
		if err != nil {
			return fault.New(fault.InvalidConfig, "the certificate cannot be used: %v", err).WithHint("Give both --tls-cert and --tls-key, as PEM files.")
		}
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{pair}}
		scheme, serve = "https://", func(l net.Listener) error { return server.ServeTLS(l, "", "") }
	}
	listener, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return fault.New(fault.InvalidConfig, "%v", err).WithHint("Choose another address with --listen, as in 127.0.0.1:8643.")
	}
	address := *listener.Addr().(*net.TCPAddr)
	exposed := !address.IP.IsLoopback()
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	o.Listening(scheme+address.String(), exposed)

	failed := make(chan error, 1)
	go func() { failed <- serve(listener) }()
	for looks := time.Tick(time.Second); ctx.Err() == nil; {
		select {
		case err := <-failed:
			return fault.From(err)
		case <-looks:
			_ = o.Gate.Broken() // a revocation must end work under way, even if no request comes
		case <-ctx.Done():
		}
	}
	o.Log.Info("finishing the requests under way", "for", config.Drain)
	defer time.AfterFunc(config.Drain, abandon).Stop()
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), config.Drain+5*time.Second)
	defer cancel()
	if server.Shutdown(last) != nil {
		_ = server.Close() // what is left is clients that do not read
	}
	o.Gate.Finish(work)
	return nil
}

// readyPatience is how long the store gets to answer.
const readyPatience = 3 * time.Second

func (o Options) ready(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, readyPatience)
	defer cancel()
	o.Gate.With(func(service *rowseal.Service) { err = service.Ready(ctx) })
	if err == nil {
		return nil
	}
	o.Log.Warn("not ready", "error", err)
	if fault.From(err).Code == fault.DiskLimit {
		return fault.New(fault.SourceUnavailable, "the store's disk is full")
	}
	return fault.New(fault.SourceUnavailable, "the store cannot be reached; the server's log says why")
}

func (o Options) routes() *http.ServeMux {
	mux := http.NewServeMux()
	httpapi.Mount(mux, o.Gate, o.Version)
	web.Mount(mux, o.Gate)
	mux.Handle("/mcp", o.Gate.Admit(httpapi.Door, mcpserver.Handler(o.Version)))
	mux.Handle("/.well-known/", o.Gate.Anyone(discovery))
	exported := o.Metrics.Handler(func() bool { return o.Gate.Broken() != nil })
	mux.Handle("GET /metrics", o.Gate.Admit(httpapi.Door, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := auth.From(r).MayAudit(r); err != nil {
			httpapi.Answer(w, nil, err)
			return
		}
		exported.ServeHTTP(w, r)
	})))
	// These two need no token, and so give no detail.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { httpapi.Answer(w, map[string]bool{"alive": true}, nil) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		err := o.ready(r.Context())
		httpapi.Answer(w, map[string]bool{"ready": true, "config_broken": o.Gate.Broken() != nil}, err)
	})
	return mux
}
