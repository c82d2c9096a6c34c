// Tenaz has a coding agent work through a PRD, and checks every task itself.
package main

import (
	"os"

	"github.com/tenaz/tenaz/activities"
	"github.com/tenaz/tenaz/cmd/internal/cli"
)

func main() {
	activities.RunACPClientIfAsked()
	os.Exit(cli.Main(os.Args[1:]))
}
