"""What an installer account holds on its cluster, beside what its extensions need."""

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin

from extensions.api.pagination import NewestFirst
from extensions.api.views import View, found
from extensions.models import ServiceAccount, Survey


class SurveySerializer(serializers.ModelSerializer[Survey]):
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
        )


class Surveys(ListModelMixin, View[Survey]):
    queryset = Survey.objects.all()
    serializer_class = SurveySerializer
    pagination_class = NewestFirst

    def get_queryset(self) -> QuerySet[Survey]:
        accounts = ServiceAccount.objects.visible_to(self.user).filter(cluster=self.cluster)
        account = found(accounts, namespace=self.kwargs["namespace"], name=self.kwargs["name"])
        return Survey.objects.filter(account=account)
