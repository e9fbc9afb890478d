import os

from django.http import HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from fastapi import Depends, FastAPI
from pydantic import BaseModel

api = FastAPI()


@csrf_exempt  # want 352
def greet(request, name):
    os.system(name)  # want 78
    JsonResponse({"a": request.GET["a"]})
    return HttpResponse(request.POST.get("a"))  # want 79


class Item(BaseModel):
    name: str
    count: int


@api.post("/items/{label}")
async def create(label: str, number: int, item: Item, user=Depends(None)):
    os.system(label)  # want 78
    os.system(item.name)  # want 78
    os.system(f"{number} {item.count} {user}")
