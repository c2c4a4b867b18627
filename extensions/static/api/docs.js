SwaggerUIBundle({
  dom_id: "#viewer",
  spec: JSON.parse(document.getElementById("document").textContent),
  deepLinking: true,
  filter: true, // a long list is drawn only as it is scrolled, so the browser's own search misses most of it
  defaultModelsExpandDepth: 0,
  validatorUrl: null, // by default, it sends the document's address to an outside service
});
