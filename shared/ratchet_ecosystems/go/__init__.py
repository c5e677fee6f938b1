"""Go: modules, go test, gofmt and go vet. Start at ecosystem.py."""
