package activities

import "github.com/tenaz/tenaz/activities/internal/proc"

// SuperviseIfAsked runs this process as the supervisor of one command and exits, if
// Tenaz started it for that. Call it first in the main or TestMain of any program that runs steps.
func SuperviseIfAsked() { proc.SuperviseIfAsked() }
