package server

import (
	"net/http"
	"strings"

	mcpauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/server/auth"
	"github.com/rowseal/rowseal/internal/server/httpapi"
)

// discovery answers all under /.well-known. Clients look there before they have a token, and must not be asked for one.
func discovery(e *auth.Generation, w http.ResponseWriter, r *http.Request) {
	settings := e.Config().Serve.OIDC
	resource, isMetadata := strings.CutPrefix(r.URL.Path, auth.MetadataPath)
	if err := e.CheckHost(r); err != nil {
		httpapi.Answer(w, nil, err)
		return
	}
	if settings == nil || !isMetadata || resource != "" && resource != "/mcp" {
		httpapi.Answer(w, nil, fault.New(fault.NotFound, "there is nothing at this address"))
		return
	}
	mcpauth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource: e.Address(r) + resource, ResourceName: "rowseal", AuthorizationServers: []string{settings.Issuer},
		ScopesSupported: settings.Scopes, BearerMethodsSupported: []string{"header"},
	}).ServeHTTP(w, r)
}
