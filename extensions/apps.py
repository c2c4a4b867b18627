from django.apps import AppConfig


class ExtensionsConfig(AppConfig):
    name = "extensions"
    verbose_name = "Leastwise"

    def ready(self) -> None:
        from extensions.models.fields import cipher

        cipher()  # a malformed key fails now, and not at the first credential
