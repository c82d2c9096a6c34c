package shell

import (
	"slices"
	"strings"
)

var readers = strings.Fields("grep egrep fgrep rg test [ [[ ls cat head tail wc jq yq awk sed find stat git cd echo printf true")

// OnlyReads reports whether the call is of a program that looks at text or files, and runs none of the project's code.
func (c Call) OnlyReads() bool { return slices.Contains(readers, c.Name()) }
