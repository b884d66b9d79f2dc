package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
)

// server is rowseal serve on the example shop.
type server struct {
	URL     string
	process *exec.Cmd
	client  *http.Client
}

func startServer(ctx context.Context, folder, config string) *server {
	binary := must(build(ctx, folder))
	file := folder + "/rowseal.yaml"
	check(os.WriteFile(file, []byte(config), 0o600))
	s := &server{
		process: exec.Command(binary, "serve", "--json", "--listen", "127.0.0.1:0", "--data", "examples/shop", "--store", folder, "--config", file),
		client:  &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}},
	}
	out := must(s.process.StdoutPipe())
	check(s.process.Start())
	check(json.NewDecoder(out).Decode(s))
	return s
}

func (s *server) stop() {
	_ = s.process.Process.Signal(os.Interrupt)
	_ = s.process.Wait()
}

// send calls a tool with a principal's number as its token. The outcome is ok, or an error's code.
func (s *server) send(j job, principal int) (outcome, reply string) {
	argument := "sql"
	if j.tool == "run_python" {
		argument = "code"
	}
	body, _ := json.Marshal(map[string]string{argument: j.text})
	request, _ := http.NewRequest(http.MethodPost, s.URL+"/v1/"+j.tool, bytes.NewReader(body))
	request.Header.Set("Authorization", fmt.Sprint("Bearer ", principal))
	response, err := s.client.Do(request)
	if err != nil {
		return "no answer", ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // one that is cut is no JSON
	var envelope struct{ Error struct{ Code string } }
	if json.Unmarshal(text, &envelope) != nil {
		return "no answer", ""
	}
	return cmp.Or(envelope.Error.Code, "ok"), string(text)
}
