SwaggerUIBundle({
  dom_id: "#viewer",
  spec: JSON.parse(document.getElementById("document").textContent),
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null, // by default, it sends the document's address to an outside service
});
