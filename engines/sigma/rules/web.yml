title: Shell command in a request to a script that answered
id: 06fa1293-c34b-5c3c-afde-2b7e9212e155
author: The Glovebox authors
level: high
tags:
  - attack.persistence
  - attack.t1505.003
logsource: {category: webserver}
detection:
  script: {cs-uri-stem|endswith: ['.php', '.phtml', '.jsp', '.cgi'], sc-status: 200}
  command: {cs-uri-query|re: '(^|[?&])(cmd|exec|command|c)=(id|whoami|uname|cat|ls|curl|wget|bash|sh)($|[ &;])'}
  condition: script and command
---
title: Script served from an upload folder
id: feb56632-ddd1-57c7-aca4-b89b99991535
author: The Glovebox authors
level: high
tags:
  - attack.persistence
  - attack.t1505.003
logsource: {category: webserver}
detection:
  selection: {cs-uri-stem: ['*/upload*/*.php', '*/upload*/*.phtml', '*/upload*/*.jsp'], sc-status: 200}
  condition: selection
---
title: Path traversal that was answered
id: 00a229f3-bf56-5950-9470-b615bb02c46a
author: The Glovebox authors
level: medium
tags:
  - attack.initial-access
  - attack.t1190
logsource: {category: webserver}
detection:
  selection: {cs-uri|contains: ['../etc/passwd', '../etc/shadow', '../proc/self/'], sc-status: 200}
  condition: selection
---
title: JNDI look-up in a request
id: f96dfbb1-8eb6-5bd4-9855-54bd78adb4e4
author: The Glovebox authors
level: low
tags:
  - attack.initial-access
  - attack.t1190
logsource: {category: webserver}
detection:
  target: {cs-uri|contains: '${jndi:'}
  agent: {cs-user-agent|contains: '${jndi:'}
  condition: target or agent
