# The weaknesses. Categories are from the OWASP Top 10 of 2021, and ranks from the CWE Top 25 of
# 2024, where CWE-95 counts under its parent CWE-94.
rules:
- id: command-injection
  cwe: 78
  title: Command injection
  fix: Run the program with a list of arguments and no shell, or accept only listed values.
  owasp: A03 Injection
  top25: 7
  cvss31: AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N
  local: true
  harmless_without: ["; | & $ `"]

- id: code-injection
  cwe: 95
  title: Code injection
  fix: Parse the input as data, or map it to a fixed set of operations, instead of evaluating it.
  owasp: A03 Injection
  top25: 11
  cvss31: AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N
  local: true
  harmless_without: ["("]

- id: sql-injection
  cwe: 89
  title: SQL injection
  fix: Keep the statement constant and pass the input as a bound parameter.
  owasp: A03 Injection
  top25: 3
  cvss31: AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N
  local: true
  harmless_without: ["'"]

- id: nosql-injection
  cwe: 943
  title: NoSQL injection
  fix: Convert the input to a string or wrap it in $eq, so that it cannot add operators to the query.
  owasp: A03 Injection
  cvss31: AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:N
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:N/SC:N/SI:N/SA:N
  structured: true
  harmless_without: ["$"]

- id: nosql-query-injection
  cwe: 943
  title: NoSQL query injection
  fix: Build the query from values with the driver, not from text and not with $where.
  owasp: A03 Injection
  cvss31: AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:N
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:N/SC:N/SI:N/SA:N
  harmless_without: ["' \""]

- id: template-injection
  cwe: 1336
  title: Template injection
  fix: Keep the template constant and pass the input to it as a variable.
  owasp: A03 Injection
  cvss31: AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N
  harmless_without: ["{"]

- id: unsafe-deserialization
  cwe: 502
  title: Unsafe deserialization
  fix: Use a format that holds only data, such as JSON, or a loader that builds only plain types.
  owasp: A08 Software and Data Integrity Failures
  top25: 16
  cvss31: AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N

- id: path-traversal
  cwe: 22
  title: Path traversal
  fix: Resolve the path and check that it stays inside the intended folder, or keep only the base name.
  owasp: A01 Broken Access Control
  top25: 5
  cvss31: AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:N
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:N/SC:N/SI:N/SA:N
  harmless_without: ["../"]

- id: ssrf
  cwe: 918
  title: Server-side request forgery
  fix: Fix the host in the code, or check the parsed host against a list.
  owasp: A10 Server-Side Request Forgery
  top25: 19
  cvss31: AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:L/A:N
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:L/VA:N/SC:N/SI:N/SA:N
  harmless_without: [". :", "/ :"]

- id: xxe
  cwe: 611
  title: XML external entities
  fix: Turn off DOCTYPE declarations or external entities on the parser.
  owasp: A05 Security Misconfiguration
  cvss31: AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:L
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:N/VA:L/SC:N/SI:N/SA:N
  harmless_without: ["<"]

- id: ldap-injection
  cwe: 90
  title: LDAP injection
  fix: Escape the input for an LDAP filter, or pass it as a filter argument.
  owasp: A03 Injection
  cvss31: AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:L/A:N
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:L/VA:N/SC:N/SI:N/SA:N
  harmless_without: ["* ( )"]

- id: xpath-injection
  cwe: 643
  title: XPath injection
  fix: Keep the expression constant and pass the input as an XPath variable.
  owasp: A03 Injection
  cvss31: AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:N/VA:N/SC:N/SI:N/SA:N
  harmless_without: ["'"]

- id: xss
  cwe: 79
  title: Cross-site scripting
  fix: Escape the input for HTML, or render it through a template that escapes.
  owasp: A03 Injection
  top25: 1
  cvss31: AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:A/VC:N/VI:N/VA:N/SC:L/SI:L/SA:N
  harmless_without: ["<"]

- id: open-redirect
  cwe: 601
  title: Open redirect
  fix: Redirect only to a path on this site or to a listed host.
  owasp: A01 Broken Access Control
  cvss31: AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:A/VC:N/VI:N/VA:N/SC:L/SI:L/SA:N
  harmless_without: [". :", "/ :"]

- id: regex-injection
  cwe: 400
  title: Input used as a regular expression
  fix: Escape the input before it becomes part of a pattern.
  top25: 24
  cvss31: AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:N/VC:N/VI:N/VA:H/SC:N/SI:N/SA:N
  harmless_without: ["* + {"]

- id: redos
  cwe: 400
  title: Regular expression that can take exponential time
  fix: Rewrite the pattern so that no repetition contains another that matches the same text.
  top25: 24
  cvss31: AV:N/AC:H/PR:N/UI:N/S:U/C:N/I:N/A:H
  cvss40: AV:N/AC:H/AT:P/PR:N/UI:N/VC:N/VI:N/VA:H/SC:N/SI:N/SA:N

- id: trust-boundary
  cwe: 501
  title: Unchecked input stored in the session
  fix: Validate the input before it joins the trusted data of the session.
  owasp: A04 Insecure Design
  cvss31: AV:N/AC:H/PR:N/UI:N/S:U/C:N/I:L/A:N
  cvss40: AV:N/AC:H/AT:P/PR:N/UI:N/VC:N/VI:L/VA:N/SC:N/SI:N/SA:N
  harmless_without: ["< ' ;"]

- id: hardcoded-secret
  cwe: 798
  title: Secret in the source
  fix: Revoke the secret, and read its replacement from the environment or a secret store.
  owasp: A07 Identification and Authentication Failures
  top25: 22
  cvss31: AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:N/VA:N/SC:N/SI:N/SA:N

- id: tls-verification
  cwe: 295
  title: Certificate check turned off
  fix: Leave verification on, and trust a private authority by adding its certificate.
  owasp: A07 Identification and Authentication Failures
  cvss31: AV:N/AC:H/PR:N/UI:N/S:U/C:H/I:H/A:N
  cvss40: AV:N/AC:H/AT:P/PR:N/UI:N/VC:H/VI:H/VA:N/SC:N/SI:N/SA:N

- id: weak-cipher
  cwe: 327
  title: Broken cipher, mode or protocol
  fix: Use AES-GCM or ChaCha20-Poly1305, RSA keys of 2048 bits or more, and TLS 1.2 or later.
  owasp: A02 Cryptographic Failures
  cvss31: AV:N/AC:H/PR:N/UI:N/S:U/C:H/I:N/A:N
  cvss40: AV:N/AC:H/AT:P/PR:N/UI:N/VC:H/VI:N/VA:N/SC:N/SI:N/SA:N

- id: weak-hash
  cwe: 328
  title: Broken hash function
  fix: Use SHA-256 or better, and for passwords Argon2, scrypt or bcrypt.
  owasp: A02 Cryptographic Failures
  cvss31: AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:L/A:N
  cvss40: AV:N/AC:H/AT:P/PR:N/UI:N/VC:L/VI:L/VA:N/SC:N/SI:N/SA:N

- id: weak-random
  cwe: 330
  title: Predictable random numbers
  fix: Use the platform's cryptographic generator for anything that must not be guessed.
  owasp: A02 Cryptographic Failures
  cvss31: AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:N/A:N
  cvss40: AV:N/AC:H/AT:P/PR:N/UI:N/VC:L/VI:N/VA:N/SC:N/SI:N/SA:N

- id: csrf
  cwe: 352
  title: Protection against request forgery turned off
  fix: Leave the protection on, and send its token with each request that changes state.
  owasp: A01 Broken Access Control
  top25: 4
  cvss31: AV:N/AC:L/PR:N/UI:R/S:U/C:N/I:H/A:N
  cvss40: AV:N/AC:L/AT:N/PR:N/UI:A/VC:N/VI:H/VA:N/SC:N/SI:N/SA:N

- id: insecure-cookie
  cwe: 614
  title: Cookie without the Secure flag
  fix: Set the Secure flag, so that the cookie never travels in clear.
  owasp: A05 Security Misconfiguration
  cvss31: AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:N/A:N
  cvss40: AV:N/AC:H/AT:P/PR:N/UI:N/VC:L/VI:N/VA:N/SC:N/SI:N/SA:N

- id: insecure-temp-file
  cwe: 377
  title: Predictable temporary file
  fix: Create the file with a function that names and opens it in one step.
  owasp: A01 Broken Access Control
  cvss31: AV:L/AC:H/PR:L/UI:N/S:U/C:L/I:H/A:N
  cvss40: AV:L/AC:H/AT:P/PR:L/UI:N/VC:L/VI:H/VA:N/SC:N/SI:N/SA:N

- id: unbounded-copy
  cwe: 120
  title: Copy without a bound
  fix: Use a function that takes the size of the destination.
  cvss31: AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:L/A:H
  cvss40: AV:N/AC:H/AT:P/PR:N/UI:N/VC:L/VI:L/VA:H/SC:N/SI:N/SA:N

- id: format-string
  cwe: 134
  title: Format string that is no literal
  fix: Pass a literal format, with the text as its argument.
  cvss31: AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:L/A:L
  cvss40: AV:N/AC:H/AT:P/PR:N/UI:N/VC:L/VI:L/VA:L/SC:N/SI:N/SA:N

- id: shell-command
  cwe: 78
  title: Shell command that is no literal
  fix: Run the program with a list of arguments and no shell.
  owasp: A03 Injection
  top25: 7
  cvss31: AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:L/A:L
  cvss40: AV:N/AC:H/AT:P/PR:N/UI:N/VC:L/VI:L/VA:L/SC:N/SI:N/SA:N
