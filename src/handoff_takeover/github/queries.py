"""What we ask the host, in GitHub's GraphQL."""

_PAGE = "pageInfo { hasNextPage endCursor }"
_REMARK = "id body author { __typename login } authorAssociation viewerDidAuthor"
_PULL = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { %s(first: 100, after: $after) {
    nodes { %s } %s } } } }"""

REVIEWS = _PULL % ("reviews", f"{_REMARK} state authorCanPushToRepository", _PAGE)
COMMENTS = _PULL % ("comments", _REMARK, _PAGE)
LINE_COMMENTS = f"""query($id: ID!, $after: String) {{
  node(id: $id) {{ ... on PullRequestReview {{ comments(first: 100, after: $after) {{
    nodes {{ id path line body replyTo {{ {_REMARK} }} }} {_PAGE} }} }} }} }}"""
CHECKS = f"""query($owner: String!, $name: String!, $oid: GitObjectID!, $after: String) {{
  repository(owner: $owner, name: $name) {{ object(oid: $oid) {{ ... on Commit {{ statusCheckRollup {{
    contexts(first: 100, after: $after) {{ nodes {{
      ... on CheckRun {{ id databaseId name conclusion detailsUrl title summary text
        checkSuite {{ workflowRun {{ event workflow {{ name }} }} }} }}
      ... on StatusContext {{ id context state description targetUrl }} }} {_PAGE} }} }} }} }} }} }}"""
REPOSITORY = "query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { id } }"
CREATE = """mutation($repository: ID!, $head: String!, $base: String!, $title: String!, $body: String!) {
  createPullRequest(input: {repositoryId: $repository, headRefName: $head, baseRefName: $base, title: $title,
    body: $body}) { pullRequest { id } } }"""
SET_BODY = """mutation($id: ID!, $body: String!) {
  updatePullRequest(input: {pullRequestId: $id, body: $body}) { pullRequest { id } } }"""
_CHANGE = "mutation($id: ID!) { %s(input: {pullRequestId: $id}) { pullRequest { id } } }"
MAKE_DRAFT = _CHANGE % "convertPullRequestToDraft"
MAKE_READY = _CHANGE % "markPullRequestReadyForReview"
