package mcpserver

import (
	"context"
	_ "embed"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/report/render"
	"github.com/rowseal/rowseal/internal/tools"
)

// The app is one page with no data in it. It asks its host for the report each time that it is shown,
// so it has what the caller may read then, and any retraction.
const (
	appExtension = "io.modelcontextprotocol/ui"
	appMediaType = "text/html;profile=mcp-app"
	appURI       = "ui://rowseal/report"
)

var (
	//go:embed app.html
	appPage string
	//go:embed app.js
	appScript string
)

// asCaller does work with the caller's run, or says why the caller is shut out.
type asCaller func(ctx context.Context, work func(context.Context, *rowseal.Run)) error

// offerApp serves published reports as an MCP App, to the clients that have that extension.
func offerApp(server *mcp.Server, admit asCaller) {
	app := &mcp.Resource{URI: appURI, Name: "report", Title: "A report with its evidence", MIMEType: appMediaType}
	server.AddResource(app, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		page := strings.NewReplacer("/* style */", render.Style, "/* script */", appScript).Replace(appPage)
		meta := mcp.Meta{"ui": map[string]any{"prefersBorder": true}} // it names no domain, so the host lets it reach none
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: appURI, MIMEType: appMediaType, Text: page, Meta: meta}}}, nil
	})
	reports := &mcp.ResourceTemplate{URITemplate: appURI + "/{run}/{name}", Name: "report-body", Description: "For the app alone.", MIMEType: "text/html"}
	server.AddResourceTemplate(reports, func(ctx context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return readReport(ctx, request.Params.URI, admit)
	})
	server.AddReceivingMiddleware(announceApp)
}

func readReport(ctx context.Context, uri string, admit asCaller) (*mcp.ReadResourceResult, error) {
	body := &mcp.ResourceContents{URI: uri, MIMEType: "text/html"}
	var failure error
	err := admit(ctx, func(ctx context.Context, run *rowseal.Run) {
		html, err := run.RenderReport(ctx, "artifact:/"+strings.TrimPrefix(uri, appURI), rowseal.Rendering{})
		body.Text, failure = string(html), err
	})
	if err == nil {
		err = failure
	}
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fault.From(err).Message}
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{body}}, nil
}

// announceApp tells a client of the app, unless the client is known to lack the extension.
func announceApp(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if err != nil {
			return result, err
		}
		switch result := result.(type) {
		case *mcp.InitializeResult:
			fitCapabilities(result.Capabilities, request)
		case *mcp.DiscoverResult:
			fitCapabilities(result.Capabilities, request)
		case *mcp.ListToolsResult:
			if i := slices.IndexFunc(result.Tools, func(t *mcp.Tool) bool { return t.Name == tools.Publish }); i >= 0 && mayShowApps(request) {
				withApp := *result.Tools[i]
				withApp.Meta = mcp.Meta{"ui": map[string]any{"resourceUri": appURI, "visibility": []string{"model"}}}
				result.Tools[i] = &withApp
			}
		}
		return result, nil
	}
}

func fitCapabilities(offered *mcp.ServerCapabilities, request mcp.Request) {
	if mayShowApps(request) {
		offered.AddExtension(appExtension, nil)
	} else {
		offered.Resources = nil
	}
}

// mayShowApps is also true of a request that does not say, as one of an older protocol over HTTP. A client ignores what it does not know.
func mayShowApps(request mcp.Request) bool {
	sent, says := request.(interface {
		ClientCapabilities() *mcp.ClientCapabilities
	})
	if !says {
		return true
	}
	client := sent.ClientCapabilities()
	return client == nil || client.Extensions[appExtension] != nil
}
