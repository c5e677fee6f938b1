"""The GitHub stand-in's reviews, and their comments on lines."""

import re


class Refused(Exception):
    """GitHub answers 422."""


class Reviews:
    # What people do and see.

    def review(self, number, text="", lines=(), state="CHANGES_REQUESTED", login="colleague"):
        """`lines` are each a path, a line and the words."""
        review = self._new_review(number, text, state, login)
        for path, line, words in lines:
            self._new_line(number, review, path, line, words)
        shown = review | {"state": state.lower()}
        self._deliver("submitted", number, login, "pull-request-review", review=shown)

    def reply(self, number, index, text, login="colleague"):
        """To one of the comments on lines."""
        parent = self._lines(number)[index]
        self.review(
            number, "", [(parent["path"], parent["original_line"], text)], "COMMENTED", login
        )
        self._lines(number)[-1]["in_reply_to_id"] = parent["id"]

    def reviews(self, number):
        return [review["body"] for review in self._reviews(number) if review["body"]]

    def line_comments(self, number):
        return [(one["path"], one["original_line"], one["body"]) for one in self._lines(number)]

    # The API.

    def _reviews(self, number):
        return [review for owner, review in self._all_reviews if owner == number]

    def _lines(self, number):
        return [line for owner, line in self._all_lines if owner == number]

    def _add_review(self, number, body, event, commit_id, comments):
        assert event == "COMMENT"
        for one in comments:
            self._require_in_diff(commit_id, one["path"], one["line"])
        review = self._new_review(number, body, "COMMENTED", "maintainer")
        for one in comments:
            self._new_line(number, review, one["path"], one["line"], one["body"])
        return review

    def _edit_review(self, number, key, body):
        for review in (one for one in self._reviews(number) if one["id"] == key):
            review["body"] = body
            return review
        return None

    def _add_line(self, number, commit_id, path, line, body):
        self._require_in_diff(commit_id, path, line)
        review = self._new_review(number, "", "COMMENTED", "maintainer")
        return self._new_line(number, review, path, line, body)

    def _delete_line(self, key):
        gone = [entry for entry in self._all_lines if entry[1]["id"] == key]
        self._all_lines[:] = [entry for entry in self._all_lines if entry not in gone]
        return gone or None

    def _require_in_diff(self, commit, path, line):
        diff = self._git("diff", f"main...{commit}", "--", path)
        hunks = re.findall(r"(?m)^@@ \S+ \+(\d+)(?:,(\d+))?", diff)
        if not any(0 <= line - int(first) < int(count or 1) for first, count in hunks):
            raise Refused("Line could not be resolved")

    def _new_review(self, number, body, state, login):
        key = next(self._ids)
        review = {"id": key, "body": body, "state": state, "user": {"login": login}}
        review |= {"submitted_at": self.touch(number), "commit_id": self.head(number)}
        review["html_url"] = f"{self.origin}/r/{key}"
        self._all_reviews.append((number, review))
        return review

    def _new_line(self, number, review, path, line, body):
        comment = {"id": next(self._ids), "path": path, "original_line": line, "body": body}
        comment |= {"user": review["user"], "created_at": self._now(), "side": "RIGHT"}
        comment |= {
            "pull_request_review_id": review["id"],
            "original_commit_id": review["commit_id"],
        }
        self._all_lines.append((number, comment))
        return comment
