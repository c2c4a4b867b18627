"""Asking for images' digests and signatures. As with a pull, a pass leaves it to a worker, and is woken afterwards."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import timedelta

from cryptography.fernet import InvalidToken
from django.db import transaction
from django.utils import timezone

from extensions.errors import InputError
from extensions.manifests.values import digest
from extensions.models import Extension, ImageCheck, Reason
from extensions.models.fields import seal, unseal
from extensions.models.status import Halt
from extensions.registry.references import CheckedImage, parse_reference
from extensions.sources.pulls import schedule

HOLDS_FOR = timedelta(minutes=5)  # an upgrade that nobody has declared must not take a tag's digest of long ago

Answer = dict[str, CheckedImage]


@dataclass(frozen=True)
class Question:
    images: list[str]
    credential_ids: list[int]
    keys: list[str]  # in PEM; with none, nothing is verified
    source: str  # the bundle or the chart by digest, if that is to be verified too
    source_credential_ids: list[int]

    @property
    def hosts(self) -> list[str]:
        hosts = set()
        for image in (*self.images, self.source):
            with suppress(InputError):  # the answer will say so
                hosts.add(parse_reference(image).registry)
        return sorted(hosts)


class CheckPending(Halt):
    def __init__(self, check: ImageCheck, question: Question) -> None:
        work = "signatures are being verified" if question.keys else "images are being resolved to their digests"
        super().__init__(Reason.SOURCE_PENDING, f"Its {work}.")
        self.check_id = check.pk


def answer_to(question: Question, extension: Extension) -> Answer:
    """One that is newer than the declaration. Otherwise it is asked for, with a `Halt`. A failure is tried again."""
    now, asked = timezone.now(), asdict(question)
    with transaction.atomic():  # locked, so that a worker cannot finish between the look and joining those who wait
        check = ImageCheck.objects.select_for_update(no_key=True).get_or_create(
            key=digest(asked), defaults={"hosts": digest(question.hosts), "sealed_question": seal(asked)}
        )[0]
        since = extension.updated_at if check.failures else max(extension.updated_at, now - HOLDS_FOR)
        answer = _stored_answer(check, question) if check.checked_at and check.checked_at >= since else None
        if answer is None or check.failures:
            if extension.pk:
                check.waiting.add(extension)
            schedule(check, check.checked_at + check.back_off if answer and check.checked_at else now)
    if answer is None:
        raise CheckPending(check, question)
    return answer


def _stored_answer(check: ImageCheck, question: Question) -> Answer | None:
    try:
        return {image: CheckedImage(*found) for image, found in unseal(check.sealed_answer).items()}
    except InvalidToken:  # its encryption key is lost, and the registry can say it again
        ImageCheck.objects.filter(pk=check.pk).update(sealed_question=seal(asdict(question)))
        return None
