from django.apps import AppConfig


class ExtensionsConfig(AppConfig):
    name = "extensions"
    verbose_name = "Leastwise"

    def ready(self) -> None:
        from extensions.events.evidence import listen

        listen()
