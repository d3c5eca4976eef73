import { directoryOf, waitFor } from "../parts.js";

export default {
  path: [directoryOf("go")],
  env: { GOPROXY: "off" },
  files: {
    ".gitignore": "bin\n*.out\n*.log\n*.pid\n",
    "go.mod": "module example.com/greeter\n\ngo 1.19\n",
    "main.go": `package main

import ("fmt"; "net/http"; "os")

func greet(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "hello ", r.FormValue("name")) }

func main() { panic(http.ListenAndServe("127.0.0.1:"+os.Args[1], http.HandlerFunc(greet))) }
`,
    "main_test.go": `package main

import ("io"; "net/http"; "net/http/httptest"; "testing")

func TestGreet(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(greet))
	defer server.Close()
	response, _ := http.Get(server.URL + "?name=Go")
	if body, _ := io.ReadAll(response.Body); string(body) != "hello Go" { t.Fatal(string(body)) }
}
`,
  },
  steps: [
    "gofmt -l -w .",
    "go mod tidy && go vet ./...",
    "go test -coverprofile=cover.out ./...",
    "go tool cover -func=cover.out",
    "go build -o bin/greeter .",
    "./bin/greeter {port1} > run.log 2>&1 & echo $! > run.pid",
    `${waitFor("127.0.0.1:{port1}")}; curl -s -d name=Ada 127.0.0.1:{port1}`,
    "kill -TERM $(cat run.pid)",
    "go env -w GOFLAGS=-mod=mod && go env GOFLAGS",
  ],
};
