package source

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// CredentialsVariable is the environment variable that holds credentials in git's credential-store format: one
// scheme://user:token@host on each line.
const CredentialsVariable = "KILN_GIT_CREDENTIALS"

var errBadCredentials = errors.New("the git credentials are not in the format of ~/.git-credentials: " +
	"on each line, give a URL with user:token@ before the host")

var urlCredentials = regexp.MustCompile(`(?i)\b((?:https?|ssh|git|rediss?):/+)[^\s/]\S*@`)

// MaskLogins hides the credentials of every URL in a message.
func MaskLogins(text string) string { return urlCredentials.ReplaceAllString(text, "${1}***@") }

// credentialHelpers returns the git arguments and environment variables that pass credentials to git. The secrets are
// only in the environment, never in a file, an argument or a URL. So neither git's messages nor the process list can
// show the secrets, and a killed kiln leaves none behind.
func credentialHelpers(credentials []string) (args, env []string, err error) {
	if len(credentials) > 0 {
		// The empty value disables the user's helpers, which would otherwise save these credentials.
		args = []string{"-c", "credential.helper="}
	}
	for i, credential := range credentials {
		u, err := url.Parse(credential)
		if err != nil || u.User == nil || u.Host == "" {
			return nil, nil, errBadCredentials
		}
		password, _ := u.User.Password()
		if strings.ContainsAny(u.User.Username()+password, "\n\x00") {
			return nil, nil, errBadCredentials
		}
		variable := fmt.Sprint("KILN_GIT_LOGIN_", i)
		env = append(env, variable+"=username="+u.User.Username()+"\npassword="+password)
		helper := `!f() { test "$1" != get || printf '%s\n' "$` + variable + `"; }; f`
		args = append(args, "-c", "credential."+u.Scheme+"://"+u.Host+".helper="+helper)
	}
	return args, env, nil
}
