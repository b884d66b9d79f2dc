package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/oauth2"
)

func realm() object {
	mapper := func(kind string, config object) object {
		config["access.token.claim"] = "true"
		return object{"name": kind, "protocol": "openid-connect", "protocolMapper": "oidc-" + kind + "-mapper", "config": config}
	}
	var clients, users []object
	for id, audience := range map[string]string{"pages": "rowseal", "mcp": "rowseal", "other": "other"} {
		clients = append(clients, object{
			"clientId": id, "publicClient": id != "pages", "secret": "hush", "redirectUris": []string{"*"},
			"attributes": object{"pkce.code.challenge.method": "S256"},
			"protocolMappers": []object{
				mapper("audience", object{"included.custom.audience": audience}),
				mapper("usermodel-attribute", object{"user.attribute": "region", "claim.name": "region"}),
				mapper("usermodel-realm-role", object{"claim.name": "roles", "multivalued": "true"}),
			},
		})
	}
	for name, claims := range people {
		user := object{
			"id": "id-" + name, "username": name, "enabled": true, "email": name + "@example.com", "firstName": name, "lastName": "Test",
			"realmRoles": claims["roles"], "credentials": []object{{"type": "password", "value": name}},
		}
		if claims["region"] != nil {
			user["attributes"] = object{"region": []any{claims["region"]}}
		}
		users = append(users, user)
	}
	return object{"realm": "shop", "enabled": true, "clients": clients, "users": users, "roles": object{"realm": []object{{"name": "staff"}, {"name": "east-team"}}}}
}

// startKeycloak runs the one that is unpacked in home, with a database in memory.
func startKeycloak(t *testing.T, home string) issuer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	base, port := "http://"+listener.Addr().String(), listener.Addr().(*net.TCPAddr).Port
	_ = listener.Close()
	command := exec.Command(home+"/bin/kc.sh", "start-dev", "--db=dev-mem", "--http-host=127.0.0.1", fmt.Sprint("--http-port=", port))
	command.Env = append(os.Environ(), "KC_BOOTSTRAP_ADMIN_USERNAME=admin", "KC_BOOTSTRAP_ADMIN_PASSWORD=admin")
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	stop := func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = command.Wait()
	}
	t.Cleanup(stop)
	administer := func(path string, body object) {
		flow := oauth2.Config{ClientID: "admin-cli", Endpoint: oauth2.Endpoint{TokenURL: base + "/realms/master/protocol/openid-connect/token"}}
		token, err := flow.PasswordCredentialsToken(t.Context(), "admin", "admin")
		for deadline := time.Now().Add(3 * time.Minute); err != nil && time.Now().Before(deadline); time.Sleep(time.Second) {
			token, err = flow.PasswordCredentialsToken(t.Context(), "admin", "admin")
		}
		text, _ := json.Marshal(body)
		response, err := flow.Client(t.Context(), token).Post(base+"/admin/realms"+path, "application/json", bytes.NewReader(text))
		leadsTo(t, response, err)
	}
	administer("", realm())
	return issuer{url: base + "/realms/shop", stop: stop, signIn: signInAtKeycloak, rotate: func() {
		administer("/shop/components", object{
			"name": "next", "providerId": "rsa-generated", "providerType": "org.keycloak.keys.KeyProvider", "config": object{"priority": []string{"500"}},
		})
	}}
}

func signInAtKeycloak(t *testing.T, address, user string) *url.URL {
	client := &http.Client{CheckRedirect: noRedirects}
	form, err := client.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer form.Body.Close()
	text, _ := io.ReadAll(form.Body)
	action := regexp.MustCompile(`action="(.*?)"`).FindSubmatch(text)
	if action == nil {
		t.Fatal(form.Status, form.Header.Get("Location"))
	}
	request, _ := http.NewRequest(http.MethodPost, html.UnescapeString(string(action[1])), strings.NewReader("username="+user+"&password="+user))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, cookie := range form.Cookies() {
		request.AddCookie(cookie)
	}
	response, err := client.Do(request)
	return leadsTo(t, response, err)
}
