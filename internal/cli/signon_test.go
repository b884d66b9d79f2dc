package cli

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/rowseal/rowseal/internal/testenv"
)

func signOnConfig(issuer string) string {
	return fmt.Sprintf(`roles:
  all: {tables: ["*"]}
  regional: {tables: [customers], rows: {customers: "region = :region"}}
principals: {boss: {role: all, token_sha256: HASH(boss)}}
serve:
  oidc:
    issuer: %s
    audience: rowseal
    client_id: pages
    client_secret: hush
    roles: {east-team: regional}
    attributes: {region: region}
`, issuer)
}

const regions = `POST /v1/execute_sql {"sql": "SELECT DISTINCT region FROM customers ORDER BY 1"}`

func (i issuer) token(t *testing.T, client, user string) string {
	provider, err := oidc.NewProvider(t.Context(), i.url)
	if err != nil {
		t.Fatal(err)
	}
	flow, verifier := oauth2.Config{ClientID: client, Endpoint: provider.Endpoint(), RedirectURL: "http://127.0.0.1/back"}, oauth2.GenerateVerifier()
	back := i.signIn(t, flow.AuthCodeURL("s", oauth2.S256ChallengeOption(verifier)), user)
	token, err := flow.Exchange(t.Context(), back.Query().Get("code"), oauth2.VerifierOption(verifier))
	if err != nil {
		t.Fatal(err)
	}
	return token.AccessToken
}

// ROWSEAL_TEST_KEYCLOAK names an unpacked Keycloak, on which this then runs too.
func TestSignOn(t *testing.T) {
	t.Parallel()
	t.Run("stand-in", func(t *testing.T) {
		i, _ := startQuickIssuer(t)
		signOnWith(t, i)
	})
	if home := os.Getenv("ROWSEAL_TEST_KEYCLOAK"); home != "" {
		t.Run("Keycloak", func(t *testing.T) { signOnWith(t, startKeycloak(t, home)) })
	}
}

func signOnWith(t *testing.T, i issuer) {
	s := serve(t, signOnConfig(i.url))
	s.client = &http.Client{CheckRedirect: noRedirects}

	// The official client finds its own way from the challenge to a token.
	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		PreregisteredClient: &oauthex.ClientCredentials{ClientID: "mcp"}, RedirectURL: "http://127.0.0.1/back",
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			back := i.signIn(t, args.URL, "ada").Query()
			return &auth.AuthorizationResult{Code: back.Get("code"), State: back.Get("state"), Iss: back.Get("iss")}, nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: s.URL + "/mcp", OAuthHandler: handler}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "execute_sql", Arguments: object{"sql": "SELECT DISTINCT region FROM customers"}})
	if err != nil || !strings.Contains(result.Content[0].(*mcp.TextContent).Text, `"rows":[["East China"]]`) {
		t.Fatal(result, err)
	}

	ada, bo := s.as(i.token(t, "mcp", "ada")), s.as(i.token(t, "mcp", "bo"))
	ref := ada.expect(regions, `200.*"artifact://(.*?)".*\[\["East China"\]\]`)
	bo.expect(regions, `200.*\[\["North China"\]\]`)
	bo.expect("GET /v1/artifacts/"+ref, "403")
	ada.expect("GET /v1/log", `200.*"principal":"sso:id-ada"`)
	ada.expect("GET /metrics", "403")
	s.as("boss").expect(regions, `200.*East China.*North China`)
	s.as(i.token(t, "mcp", "boss")).expect(regions, `200.*\[\["East China"\]\]`)
	s.as(i.token(t, "mcp", "nowhere")).expect(regions, "403.*claim region")
	s.as(i.token(t, "mcp", "guest")).expect(regions, "403.*claim roles")
	s.as(i.token(t, "other", "ada")).expect(regions, `401.*resource_metadata="`+s.URL+`/.well-known/oauth-protected-resource", error="invalid_token".*audience`)
	s.as(ada.Token[:strings.LastIndexByte(ada.Token, '.')]+bo.Token[strings.LastIndexByte(bo.Token, '.'):]).expect(regions, "401.*signature")

	// A browser signs in by the code flow, and comes back to where it was going.
	begun := s.expect("GET /signin/begin?next="+url.QueryEscape("/sql?sql=SELECT+1"), `303.*(Location:\[\S*code_challenge_method=S256\S*\].*Set-Cookie:\[\S+?);`)
	address, attempt := begun[len("Location:["):strings.IndexByte(begun, ']')], begun[strings.LastIndexByte(begun, '[')+1:]
	back := i.signIn(t, address, "ada").RequestURI()
	s.expect("GET "+back, "401.*another browser")
	cookie := s.expect("GET "+back, `303.*Location:\[/sql\?sql=SELECT\+1\].*Set-Cookie:\[(\S+?);`, "Cookie", attempt)
	s.expect("GET "+back, "401", "Cookie", attempt)
	s.expect("GET /data", `200.*>ada( Test)?<.*customers`, "Cookie", cookie)

	i.rotate()
	rotated := s.as(i.token(t, "mcp", "ada"))
	rotated.expect(regions, "200")
	i.stop()
	rotated.expect(regions, "200")
	s.expect("GET /data", "200", "Cookie", cookie)
	late := serve(t, signOnConfig(i.url))
	late.as(rotated.Token).expect(regions, "503.*sign-on service")
	late.as("boss").expect(regions, "200")

	// A role that is taken away goes for tokens and sessions alike, even in a file with a mistake.
	s.configure(strings.Replace(signOnConfig(i.url), "tables: [customers], ", "tables: [], ", 1) + "mistake: 1\n")
	rotated.await(regions, "403")
	s.configure(signOnConfig(i.url))
	rotated.await(regions, "200")
	s.expect("POST /signout", "303", "Cookie", cookie)
	s.expect("GET /data", "401", "Cookie", cookie)
}

func TestWhatATokenMustHave(t *testing.T) {
	t.Parallel()
	i, q := startQuickIssuer(t)
	s := serve(t, signOnConfig(i.url))
	for want, claims := range map[string]object{
		"200":                  {},
		"401.*expired":         {"exp": time.Now().Add(-time.Minute).Unix()},
		"401.*different":       {"iss": "https://other.example"},
		"401.*ID token":        {"typ": "ID"},
		"401.*access token is": {"nonce": "n"},
		"401.*another kind":    {"nonce": "n", "scp": "read"},
		"403.*claim sub":       {"sub": ""},
		"403.*gives 0":         {"roles": "all"},
		"403.*claim region":    {"region": object{}},
	} {
		claims["aud"] = "rowseal"
		s.as(q.sign("ada", claims)).expect(regions, want)
	}
	s.as("eyJhbGciOiJub25lIn0."+strings.Split(q.sign("ada", object{"aud": "rowseal"}), ".")[1]+".").expect(regions, "401")

	plain := serve(t, "")
	for _, path := range []string{"oauth-protected-resource", "oauth-protected-resource/mcp", "oauth-authorization-server", "openid-configuration"} {
		plain.as("").expect("GET /.well-known/"+path, "404")
	}
}

func TestASessionExpires(t *testing.T) {
	t.Parallel()
	s := serve(t, "serve: {session: 2s}")
	s.client = &http.Client{CheckRedirect: noRedirects}
	cookie := s.expect("GET /signin?token="+s.Token, `303.*Set-Cookie:\[(\S+?);`)
	name, secret, _ := strings.Cut(cookie, "=")
	s.as(secret).expect("GET /v1/reports", "401")
	s.expect("GET /sql", "401", "Cookie", name+"="+s.Token)
	testenv.Await(t, "the session's end", func() bool { return strings.HasPrefix(s.send(t.Context(), "GET /sql", "Cookie", cookie), "401") })
}
