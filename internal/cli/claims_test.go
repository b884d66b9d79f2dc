package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/server/signon"
)

func FuzzClaimsGiveOneRoleOrNoAccess(f *testing.F) {
	f.Add(`{"sub": "u1", "realm": {"roles": ["sales"]}, "org": 12345678901234567}`)
	f.Add(`{"sub": "u1", "realm.roles": "finance"}`)
	f.Add(`{"sub": "u1", "realm": {"roles": ["sales", "finance"]}, "org": 1}`)
	f.Add(`{"sub": "u1", "realm": {"roles": ["sales", "audit"]}, "org": ["a", ["b"]]}`)
	f.Add(`{"sub": "u\n1", "realm": {"roles": "finance"}}`)
	f.Add(`{"sub": 7, "realm": null}`)
	config := rowseal.Config{Roles: map[string]rowseal.Role{
		"sales":   {Rows: map[string]string{"orders": "tenant = :tenant"}},
		"finance": {},
	}}
	config.Serve.OIDC = &rowseal.OIDCConfig{NameClaim: "sub", RoleClaim: "realm.roles", Attributes: map[string]string{"tenant": "org"}}

	f.Fuzz(func(t *testing.T, text string) {
		var claims signon.Claims
		if json.Unmarshal([]byte(text), &claims) != nil {
			return
		}
		name, p, err := claims.Principal(config)
		if err != nil {
			if code := fault.From(err).Code; code != fault.Forbidden {
				t.Error(code)
			}
			return
		}
		if subject, signedOn := strings.CutPrefix(name, rowseal.SignedOn); !signedOn || subject == "" || strings.ContainsAny(subject, "\r\n\x00") {
			t.Errorf("the name is %q", name)
		}
		if _, exists := config.Roles[p.Role]; !exists {
			t.Errorf("the role is %q", p.Role)
		}
		if tenant := p.Attributes["tenant"]; p.Role == "sales" && (tenant == nil || tenant == "") {
			t.Error("a filtered role came without its tenant")
		}
		if p.Auditor {
			t.Error("nobody was to be an auditor")
		}
	})
}
