"""What an installer account holds on its cluster, beside what its extensions need."""

from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin

from extensions.api.pagination import NewestFirst
from extensions.api.views import Row, View, found
from extensions.models import ServiceAccount, Survey
from extensions.reviews.reading import nameable_namespaces


class SurveySerializer(serializers.ModelSerializer[Survey]):
    namespaces = serializers.SerializerMethodField(
        help_text="Those that were read and that you may see. A RoleBinding in one that was not read does not show."
    )

    class Meta:
        model = Survey
        fields = (
            "id",
            "created_at",
            "service_account",
            "rights_digest",
            "held",
            "needed",
            "missing",
            "spare",
            "operators",
            "risks",
            "amounts_to_admin",
            "caveats",
            "namespaces",
        )

    def to_representation(self, survey: Survey) -> dict[str, Any]:
        # What was found live may lie in any team's namespace. It is told only by the list of Secret readers.
        shipped = {name: {k: v for k, v in rights.items() if k != "live"} for name, rights in survey.operators.items()}
        return super().to_representation(survey) | {"operators": shipped}

    def get_namespaces(self, survey: Survey) -> list[str]:
        return [name for name in survey.namespaces if name in self._nameable]

    @cached_property
    def _nameable(self) -> set[str]:
        view = self.context["view"]
        return nameable_namespaces(view.user, view.account)


class AccountPartView(View[Row]):
    """Whoever may see an account may see its parts."""

    queryset: QuerySet[Row]

    @cached_property
    def account(self) -> ServiceAccount:
        accounts = ServiceAccount.objects.visible_to(self.user).filter(cluster=self.cluster)
        return found(accounts, namespace=self.kwargs["namespace"], name=self.kwargs["name"])

    def get_queryset(self) -> QuerySet[Row]:
        return self.queryset.filter(account=self.account)


class Surveys(ListModelMixin, AccountPartView[Survey]):
    """A survey is added when the result changes."""

    queryset = Survey.objects.all()
    serializer_class = SurveySerializer
    pagination_class = NewestFirst
